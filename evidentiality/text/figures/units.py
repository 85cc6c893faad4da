"""Units of measure and currencies, with their exact sizes."""
# ruff: noqa: SIM905

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Unit:
    """A unit: `amount * size + offset` is the value in the dimension's base unit."""

    name: str
    dimension: str
    size: Fraction
    offset: Fraction = Fraction(0)

    def in_base(self, amount: Fraction) -> Fraction:
        return amount * self.size + self.offset


# Each entry is a size and then the spellings, with "_" for a space. A plural in -s is added for every word.
# A month is a twelfth of a 365.25-day year, so months equal years exactly and days only by rounding.
_TABLE = {
    "mass": """1 kg kilogram kilogramme kilo кг 公斤 千克 كغ; 1/1000 g gram gramme 克; 1/1000000 mg milligram мг 毫克;
        1/1000000000 mcg µg μg ug microgram; 1000 tonne t ton metric_ton metric_tonne tonnen tonelada т тонна тонн тонны
        吨 噸 トン 톤 طن टन; 0.45359237 lb pound; 0.028349523125 oz ounce; 907.18474 short_ton""",
    "length": """1 m metre meter м 米; 1000 km kilometre kilometer км 公里; 1/100 cm centimetre centimeter; 1/1000 mm
        millimetre millimeter; 1/1000000 µm μm micron; 1/1000000000 nm nanometre nanometer; 1609.344 mile mi;
        0.3048 ft foot feet; 0.0254 inch inches; 0.9144 yard yd; 1852 nautical_mile nmi""",
    "area": """1 m2 m² sqm sq_m square_metre square_meter; 1000000 km2 km² sq_km square_kilometre square_kilometer;
        10000 hectare ha; 4046.8564224 acre; 0.09290304 sq_ft sqft ft² square_foot square_feet""",
    "volume": """1 litre l liter л 升; 1/1000 ml millilitre milliliter cc 毫升; 1/100 cl; 1/10 dl decilitre deciliter;
        1000 m3 m³ cubic_metre cubic_meter; 1000000 megalitre megaliter; 3.785411784 gallon gal""",
    "duration": """1 second s sec 秒; 1/1000 ms millisecond msec; 1/1000000 microsecond µs μs; 60 minute min minuten
        minuto минут 分钟; 3600 hour h hr stunden heure hora час часа часов 小时 時間;
        86400 day d tage tagen jour día dia день дня дней 天 日間 일 يوم يوما أيام दिन;
        604800 week wk wochen semaine semana недель недели 周 週間;
        1209600 fortnight; 2629800 month mo mth monate monaten mois meses месяц месяца месяцев 个月 か月 ヶ月;
        7889400 quarter; 31557600 year yr annum jahre jahren año года лет; 315576000 decade""",
    "data": """1 byte; 1000 kb kilobyte; 1000000 mb megabyte; 1000000000 gb gigabyte; 1000000000000 tb terabyte;
        1000000000000000 pb petabyte; 1024 kib ki; 1048576 mib; 1073741824 gib gi; 1099511627776 tib ti""",
    "data/duration": "125 kbps; 125000 mbps; 125000000 gbps",
    "length/duration": "0.44704 mph; 5/18 kph kmh; 463/900 knot kn",
    "count/duration": "1 hz hertz rps qps; 1000 khz; 1000000 mhz; 1000000000 ghz; 1/60 rpm bpm",
    "energy": """1 joule; 1000 kj kilojoule; 3600 wh; 3600000 kwh kilowatt_hour; 3600000000 mwh megawatt_hour;
        3600000000000 gwh gigawatt_hour; 4184 kcal calorie kilocalorie""",
    "power": "1 watt w; 1000 kw kilowatt; 1000000 mw megawatt; 1000000000 gw gigawatt",
    "voltage": "1 volt v; 1000 kv kilovolt; 1/1000 mv millivolt",
    "current": "1 amp ampere; 1/1000 ma milliamp",
    "pressure": """1 pa pascal; 100 hpa mbar millibar; 1000 kpa kilopascal; 1000000 mpa megapascal; 100000 bar;
        6894.757 psi; 133.322 mmhg""",
    "substance": "1 mol; 1/1000 mmol; 1/1000000 µmol μmol umol",
    "percent": """1 % ％ ٪ percent per_cent pct prozent por_ciento pour_cent процентов; 1/100 bp basis_point;
        1/10000 ppm; 1/10000000 ppb""",
    "points": "1 percentage_point pp",
    "temperature": "1 °c ℃ °_c degree_c degrees_c degree_celsius degrees_celsius celsius deg_c degree °",
    "money:USD": "1 $ us$ usd dollar us_dollar 美元 ドル долларов; 1/100 cent ¢",
    "money:EUR": "1 € eur euro евро 欧元",
    "money:GBP": "1 £ gbp pound_sterling pounds_sterling; 1/100 pence",
    "money:JPY": "1 ¥ jpy yen 円",
    "money:CNY": "1 cny rmb yuan 元",
    "money:INR": "1 ₹ inr rupee",
    "money:CHF": "1 chf franc swiss_franc",
    "money:CAD": "1 c$ ca$ cad canadian_dollar",
    "money:AUD": "1 a$ au$ aud australian_dollar",
    "money:BRL": "1 r$ brl",
    "money:KRW": "1 ₩ krw 원",
    "money:RUB": "1 ₽ rub rouble ruble руб рублей",
    "money:NGN": "1 ₦ ngn naira",
    **{f"money:{code.upper()}": f"1 {code}" for code in "sek nok dkk pln mxn zar nzd sgd hkd aed kes".split()},
}


def _read_table() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for dimension, entries in _TABLE.items():
        for entry in entries.split(";"):
            size, *spellings = (word.replace("_", " ") for word in entry.split())
            units |= dict.fromkeys(spellings, Unit(spellings[0], dimension, Fraction(size)))
    fahrenheit = Unit("°f", "temperature", Fraction(5, 9), Fraction(-160, 9))
    units |= dict.fromkeys(("°f", "℉", "° f", "degrees f", "degrees fahrenheit", "fahrenheit", "deg f"), fahrenheit)
    countable = [name for name in units if len(name) > 2 or name in ("lb", "kg", "hr", "yr", "bp")]
    return {f"{name}s": units[name] for name in countable} | units


UNITS = _read_table()
"""Every unit, by each of its spellings in lower case."""

_CODES = sorted({unit.dimension.removeprefix("money:") for unit in UNITS.values() if ":" in unit.dimension})
CURRENCY = rf"(?:\b(?:US|CA|AU|C|A|R))?\$|[€£¥₹₩₽₦]|\b(?:{'|'.join(_CODES)})"
"""A pattern for the signs and codes that stand before a sum of money."""
