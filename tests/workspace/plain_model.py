"""The label rules as plainly as they can be put, with no thought for speed or storage."""

from dataclasses import dataclass, field
from typing import NamedTuple

from annotool.terms import Verdict

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN


class Said(NamedTuple):
    verdict: Verdict
    time: int
    by_curator: bool


@dataclass
class PlainModel:
    """A tag is known by the name that it was made with."""

    names: dict = field(default_factory=dict)
    parents: dict = field(default_factory=dict)
    said: dict = field(default_factory=dict)
    """The last word on each (photo, tag) pair, unless that cleared it."""
    done: dict = field(default_factory=dict)
    """The tags that each photo is done for."""

    def lineage(self, tag):
        return [] if tag is None else [*self.lineage(self.parents[tag]), tag]

    def path(self, tag):
        return tuple(self.names[part] for part in self.lineage(tag))

    def contradict(self, one, verdict, other, other_verdict):
        if verdict == other_verdict:
            return False
        yes, no = (one, other) if verdict == YES else (other, one)
        return no in self.lineage(yes)

    def overrules(self, one, word, other, other_word):
        """Among explicit verdicts the newer wins. Of two made together, the yes does."""
        is_newer = (word.time, word.verdict) > (other_word.time, other_word.verdict)
        return is_newer and self.contradict(one, word.verdict, other, other_word.verdict)

    def standing(self, photo):
        said = {tag: word for (of, tag), word in self.said.items() if of == photo}
        return {
            tag: word
            for tag, word in said.items()
            if not any(self.overrules(other, rival, tag, word) for other, rival in said.items())
        }

    def verdict(self, photo, tag):
        standing = self.standing(photo)
        if any(word.verdict == YES and tag in self.lineage(t) for t, word in standing.items()):
            return YES
        if any(word.verdict == NO and t in self.lineage(tag) for t, word in standing.items()):
            return NO
        return NO if tag in self.done.get(photo, ()) else UNKNOWN

    def add(self, tag, parent):
        self.names[tag], self.parents[tag] = tag, parent

    def decide(self, photo, tag, verdict, time, by_curator=True):
        self.said[photo, tag] = Said(verdict, time, by_curator)
        if verdict == UNKNOWN:
            del self.said[photo, tag]

    def bring_in(self, rows, overwrite, time):
        """Return how many rows conflict with the curator's own decisions."""
        before = {photo: self.standing(photo) for photo, _ in rows}
        conflicts = 0
        for (photo, tag), verdict in rows.items():
            yeses = [t for (p, t), said in rows.items() if p == photo and said == YES]
            if any(self.contradict(tag, verdict, yes, YES) for yes in yeses):
                continue
            conflict = any(
                word.by_curator and self.contradict(tag, verdict, other, word.verdict)
                for other, word in before[photo].items()
            )
            conflicts += conflict
            stands = tag in before[photo] and before[photo][tag].verdict == verdict
            if not stands and (overwrite or not conflict):
                self.decide(photo, tag, verdict, time, by_curator=False)
        return conflicts

    def merge(self, tag, into, time):
        """The two become one tag. Newer verdicts win, and a merge repeats those that it moves."""
        before = {photo: self.standing(photo) for photo, _ in self.said}
        self.parents = {t: into if above == tag else above for t, above in self.parents.items()}
        for photo, standing in before.items():
            word = standing.pop(tag, None)
            if word is None or (into in standing and standing[into].time >= word.time):
                continue
            if not any(
                self.overrules(other, rival, into, word) for other, rival in standing.items()
            ):
                self.said[photo, into] = word._replace(time=time)
        self.done = {p: tags | {into} if tag in tags else tags for p, tags in self.done.items()}
        self.delete(tag)

    def delete(self, tag):
        for gone in [other for other in self.names if tag in self.lineage(other)]:
            del self.names[gone], self.parents[gone]
        self.said = {pair: word for pair, word in self.said.items() if pair[1] in self.names}
