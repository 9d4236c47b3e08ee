"""Simulated weather and sea. Warm, bright spells come about once a month, and blooms follow them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from habcast.grid.lattice import Box

SPELL_DAYS = 31


@dataclass(frozen=True)
class World:
    """One unbroken run of days. The arrays are anomalies of about unit spread, a value per day."""

    box: Box
    days: pd.DatetimeIndex  # local midnights, with their zone
    warmth: np.ndarray
    light: np.ndarray
    wind: np.ndarray  # eastward + i northward
    patterns: np.ndarray  # (pattern, day, wave): the phases of slowly moving waves across the map

    @classmethod
    def draw(cls, rng: np.random.Generator, box: Box, days: pd.DatetimeIndex, *, ends_warm: bool) -> World:
        def noise(smoothing_days: float) -> np.ndarray:
            return gaussian_filter(rng.normal(size=len(days)), smoothing_days) * np.sqrt(3.5 * smoothing_days)

        peak = len(days) - 2 if ends_warm else rng.uniform(0, SPELL_DAYS)
        spell = 1.2 * np.cos(2 * np.pi * (np.arange(len(days)) - peak) / SPELL_DAYS)
        phases = rng.uniform(0, 2 * np.pi, (4, 1, 2)) + rng.normal(0, 0.2, (4, len(days), 2)).cumsum(axis=1)
        wind = noise(1.5) + 1j * noise(1.5)
        return cls(box, days, spell + 0.45 * noise(3), 0.6 * spell + 0.7 * noise(1), wind, phases)

    def weather(self, times: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> dict[str, np.ndarray]:
        """The 13 GFS fields as (time, lat, lon), in our units."""
        light = self._at(self.light, times) + 0.3 * self._pattern(0, times, lat, lon)
        clear = 1 / (1 + np.exp(-1.2 * light - 0.5))
        hour = (times.hour + times.minute / 60).to_numpy()[:, None, None] + lon / 15
        sun = np.cos(2 * np.pi * (hour - 12) / 24)
        wind = self._wind(times, lat, lon)
        sea = self._sea_temperature(times, lat, lon)
        air = sea - 0.5 + 1.5 * clear * sun + 0.2 * wind.imag
        humidity = 92 - 22 * clear - 4 * sun
        shortwave = (250 + 650 * clear) * sun.clip(0)
        stress = 1.6e-3 * abs(wind) * wind
        return {
            "air_temperature": air,
            "relative_humidity": humidity,
            "eastward_wind": wind.real,
            "northward_wind": wind.imag,
            "precipitation_flux": 4e-4 * (1 - clear) ** 4,
            "surface_upward_latent_heat_flux": 0.8 * (1 + abs(wind)) * (100 - humidity),
            "surface_upward_sensible_heat_flux": 1.5 * (1 + abs(wind)) * (sea - air),
            "surface_downward_eastward_stress": stress.real,
            "surface_downward_northward_stress": stress.imag,
            "surface_downwelling_shortwave_flux_in_air": shortwave,
            "surface_downwelling_longwave_flux_in_air": 5.67e-8 * (air + 273.15) ** 4 * (0.97 - 0.12 * clear),
            "surface_upwelling_shortwave_flux_in_air": 0.06 * shortwave,
            "surface_upwelling_longwave_flux_in_air": 5.67e-8 * (sea + 273.15) ** 4,
        }

    def ocean(self, times: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> dict[str, np.ndarray]:
        """The 5 HYCOM fields as (time, lat, lon), under HYCOM's names."""
        eddy, swirl = self._pattern(2, times, lat, lon), self._pattern(3, times, lat, lon)
        current = 0.01 + 0.006 * self._wind(times, lat, lon) + 0.012 * (eddy + 1j * swirl)
        return {
            "surf_el": 0.4 + 0.05 * eddy + 0.02 * self._at(self.wind.imag, times),
            "water_u": current.real,
            "water_v": current.imag,
            "water_temp": self._sea_temperature(times, lat, lon),
            "salinity": 32.3 + 0.3 * swirl + 0.2 * self._at(self.light, times),
        }

    def _wind(self, times: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return 3 * self._at(self.wind, times) + (0.6 + 0.4j) * self._pattern(1, times, lat, lon)

    def _sea_temperature(self, times: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        summer = np.sign(self.box.north) * np.cos(2 * np.pi * (times.day_of_year.to_numpy()[:, None, None] - 240) / 365)
        return 20 + 5 * summer + 1.4 * self._at(self.warmth, times) + 0.4 * self._pattern(2, times, lat, lon)

    def _at(self, series: np.ndarray, times: pd.DatetimeIndex) -> np.ndarray:
        elapsed = (times - self.days[0]) / pd.Timedelta(days=1)
        return np.interp(elapsed, np.arange(len(series)) + 0.5, series)[:, None, None]

    def _pattern(self, number: int, times: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        first, second = (self._at(phase, times) for phase in self.patterns[number].T)
        return np.sin(2.9 * lon + 1.3 * lat[:, None] + first) + np.sin(3.7 * lat[:, None] - 1.1 * lon + second)
