"""Invent a company and two nights' exports of its messages: `python data/make_messages.py`.

People write mostly within their team, less within their department, and seldom beyond. Between
the two exports one team splits, two merge, a few people change teams, some leave and some join.
"""

import csv
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

DEPARTMENTS = {
    "Engineering": {"Platform": 34, "Mobile": 21, "Payments": 17, "Search": 14, "Security": 10},
    "Sales": {"Europe": 25, "Americas": 28, "Asia": 15, "Partners": 11},
    "Support": {"Helpdesk": 26, "Onboarding": 13, "Training": 10},
    "Marketing": {"Brand": 16, "Events": 11, "Content": 13},
    "Operations": {"Finance": 18, "People": 12, "Legal": 9},
}
FIRST = (
    "Ada Amir Bea Bruno Carmen Chen Dara Diego Elif Emeka Farah Felix Greta Hana Hugo Imani Ines "
    "Ivan Jonas Kaia Kenji Lena Luca Maya Mateo Nadia Noor Omar Priya Ravi Rosa Sami Tess Yuki Zoe"
)
STEMS = "Alder Ash Birch Brook Cedar Elm Fern Hazel Lark Moss Oak Reed Rowan Thorn Wren"
ENDINGS = "by dale field ford mere wick"
CONTACTS = {"team": 12.0, "department": 2.5, "company": 0.35}  # that an average person has

rng = np.random.default_rng(0)


def draw_messages(people: list[dict]) -> Counter:
    """The number of messages for each pair, by a degree-corrected block model."""
    activity = np.array([person["activity"] for person in people])
    rates = np.zeros((len(people), len(people)))
    for circle, contacts in CONTACTS.items():
        names = np.array([person.get(circle, "") for person in people])
        together = names[:, None] == names
        rates += contacts * together * np.outer(activity, activity) / (together @ activity)
    messages = Counter()
    for a, b in zip(*np.nonzero(np.triu(rng.random(rates.shape) < rates, 1)), strict=True):
        mean = 4 if people[a]["team"] == people[b]["team"] else 2
        messages[people[a]["name"], people[b]["name"]] = int(rng.geometric(1 / mean))
    return messages


def write(name: str, header: list[str], rows: list) -> None:
    with (Path(__file__).parent / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_messages(name: str, messages: Counter) -> None:
    write(name, ["from", "to", "weight"], sorted((*pair, n) for pair, n in messages.items()))


def main() -> None:
    parts = product(FIRST.split(), STEMS.split(), ENDINGS.split())
    names = iter(rng.permutation([f"{first} {stem}{end}" for first, stem, end in parts]).tolist())

    def hire(department: str, team: str) -> dict:
        activity = rng.lognormal(0, 0.35)
        return {"name": next(names), "department": department, "team": team, "activity": activity}

    before = [
        hire(department, team)
        for department, teams in DEPARTMENTS.items()
        for team, size in teams.items()
        for _ in range(size)
    ]
    first = draw_messages(before)
    write_messages("messages.csv", first)

    after = [dict(person) for person in before if rng.random() > 0.01]
    for person in after:
        if person["team"] == "Platform" and rng.random() < 0.4:
            person["team"] = "Data"
        elif person["team"] == "Events":
            person["team"] = "Brand"
        elif rng.random() < 0.015:
            person["team"] = rng.choice(list(DEPARTMENTS[person["department"]])[:1])
    after += [hire("Sales", "Asia") for _ in range(5)]
    old, new = ({person["name"]: person["team"] for person in each} for each in (before, after))
    changed = {
        name
        for name in old | new
        if old.get(name) != new.get(name) or new.get(name) in ("Platform", "Brand")
    }
    second = {pair: n for pair, n in first.items() if changed.isdisjoint(pair)}
    second |= {pair: n for pair, n in draw_messages(after).items() if not changed.isdisjoint(pair)}
    write_messages("messages-next.csv", Counter(second))

    department = {person["name"]: person["department"] for person in before + after}
    rows = [(name, department[name], old.get(name), new.get(name)) for name in sorted(department)]
    write("people.csv", ["node", "department", "team", "next_team"], rows)


if __name__ == "__main__":
    main()
