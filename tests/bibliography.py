"""Invented papers by invented people, for the tests of the authors job."""

import random

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def invent(names=("Wei Wang", "Jing Zhang", "Lei Li"), people=4, each=12, seed=0):
    """Papers, and each one's true person. A person has a subject, a place and two circles."""
    draw = random.Random(seed)

    def words(count):
        return ["".join(draw.choices(_SYLLABLES, k=3)) for _ in range(count)]

    papers, truth = [], {}
    for name in names:
        for person in range(people):
            subject, venues, place = words(12), words(2), " ".join(words(2))
            circles = [[" ".join(words(2)).title() for _ in range(3)] for _ in range(2)]
            for number in range(each):
                own = {"name": name, "org": f"University of {place}" if number % 3 else None}
                others = [{"name": other} for other in draw.sample(circles[number % 2], 2)]
                papers.append(
                    {
                        "id": f"p{len(papers)}",
                        "name": name,
                        "title": " ".join(draw.sample(subject, 5)),
                        "authors": [own, *others],
                        "author_index": 0,
                        "venue": draw.choice(venues),
                        "year": draw.randint(2000, 2020),
                    }
                )
                truth[papers[-1]["id"]] = f"{name} {person}"
    return papers, truth


def f1(frame, truth):
    """Pairwise F1, by brute force."""
    rows = [(truth[key], cluster) for key, cluster in frame.select("id", "cluster_id").rows()]
    pairs = [(a[0] == b[0], a[1] == b[1]) for i, a in enumerate(rows) for b in rows[:i]]
    return 2 * pairs.count((True, True)) / sum(true + found for true, found in pairs)
