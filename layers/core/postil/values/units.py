"""Units of measure, so that 900 g is less than 2 kg, and the words that multiply a number."""

from decimal import Decimal
from typing import NamedTuple


class Measure(NamedTuple):
    dimension: str
    size: Decimal
    """In the dimension's base unit."""


# Months, tons and gallons are left out, since they have no one size.
_SIZES = {
    "mass": {
        "µg μg mcg": "0.000001",
        "mg мг": "0.001",
        "g gram grams г": "1",
        "kg kgs kilo kilos kilogram kilograms кг": "1000",
        "t tonne tonnes т": "1000000",
        "oz ounce ounces": "28.349523125",
        "lb lbs": "453.59237",
    },
    "length": {
        "nm": "0.000000001",
        "µm μm": "0.000001",
        "mm мм": "0.001",
        "cm см": "0.01",
        "m metre metres meter meters м": "1",
        "km км": "1000",
        "in inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard yards": "0.9144",
        "mi mile miles": "1609.344",
    },
    "area": {"cm²": "0.0001", "m² m2 sqm": "1", "ha": "10000", "km² km2": "1000000", "ft² sqft": "0.09290304"},
    "volume": {"ml mL": "0.001", "cl": "0.01", "dl": "0.1", "l L litre litres liter liters": "1", "m³ m3": "1000"},
    "time": {
        "ns": "0.000000001",
        "µs μs": "0.000001",
        "ms": "0.001",
        "s sec secs second seconds sek": "1",
        "min mins minute minutes minuten minutos мин": "60",
        "h hr hrs hour hours std stunde stunden heure heures hora horas ч": "3600",
        "d day days": "86400",
        "wk wks week weeks": "604800",
    },
    "calendar": {"mo month months": "1", "yr yrs year years": "12"},
    "energy": {"Wh": "1", "kWh": "1e3", "MWh": "1e6", "GWh": "1e9", "TWh": "1e12"},
    "speed": {"km/h kph": "1", "m/s": "3.6", "mph": "1.609344"},
    "pressure": {"Pa": "1", "hPa mbar": "100", "kPa": "1e3", "bar": "1e5", "MPa": "1e6", "psi": "6894.757"},
    "voltage": {"mV": "0.001", "V": "1", "kV": "1e3"},
    "charge": {"mAh": "1", "Ah": "1e3"},
    "count": {"pc pcs piece pieces stk stück шт": "1"},
    "power": {"mW": "0.001", "W": "1", "kW": "1e3", "MW": "1e6", "GW": "1e9"},
    "frequency": {"Hz": "1", "kHz": "1e3", "MHz": "1e6", "GHz": "1e9"},
    "data": {
        "byte bytes": "1",
        "kB KB": "1e3",
        "MB": "1e6",
        "GB": "1e9",
        "TB": "1e12",
        "KiB": "1024",
        "MiB": "1048576",
        "GiB": "1073741824",
        "TiB": "1099511627776",
    },
    "share": {"% percent": "1", "‰": "0.1", "bp bps": "0.01"},
}
_POWERS = {
    "thousand": 3,
    "tsd": 3,
    "тыс": 3,
    "млн": 6,
    "млрд": 9,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
    "mn": 6,
    "mio": 6,
    "bn": 9,
    "mrd": 9,
    "tn": 12,
    "万": 4,
    "億": 8,
    "亿": 8,
}
_POWERS_OF_MONEY = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
_POWERS_OF_ANYTHING = {"k": 3, "K": 3, "M": 6}


def _measures() -> dict[str, Measure]:
    measures: dict[str, Measure] = {}
    for dimension, sizes in _SIZES.items():
        for names, size in sizes.items():
            measures |= dict.fromkeys(names.split(), Measure(dimension, Decimal(size)))
    return measures


_MEASURES = _measures()


def measure_named(unit: str) -> Measure | None:
    """One letter must be in its own case, since `4G` and `2D` are names."""
    unit = unit.removesuffix(".")
    return _MEASURES.get(unit) or (_MEASURES.get(unit.lower()) if len(unit) > 1 else None)


def power_named(word: str, is_money: bool = False) -> int | None:
    """The power of ten that a word after a number stands for. Only after money is `m` a million, and no metre."""
    lowered = word.lower().removesuffix(".")
    if lowered in _POWERS or lowered.removesuffix("s") in _POWERS:
        return _POWERS[lowered.removesuffix("s")]
    return _POWERS_OF_MONEY.get(lowered) if is_money else _POWERS_OF_ANYTHING.get(word)
