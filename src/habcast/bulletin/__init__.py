"""An issue as its readers get it: the page, the SMS and the files, in English and Korean."""
