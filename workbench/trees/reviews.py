"""Generate the synthetic "reviews" corpus, in which structure decides the sentiment."""

import random
import re
from collections.abc import Iterator

from ..bundled import bundled
from .reviews_grammar import Grammar, Rule, Word
from .tree import Tree

SENTIMENTS = {-2: "very negative", -1: "negative", 0: "neutral", 1: "positive", 2: "very positive"}
TOPICS = ("film", "book", "restaurant", "hotel", "phone")
TENSES = ("present", "past")

_CONTENT_TAGS = {"ADJ", "ADV", "NOUN", "VERB"}
_SPACE_BEFORE_CLITIC = re.compile(r" (?=[,.!]|n't)")

Choices = dict[int, dict[str, list[Word | Rule]]]  # polarity -> symbol -> expansions


class _Sentence:
    """One derivation, with its words in order."""

    def __init__(self, choices: Choices, rng: random.Random) -> None:
        self._choices = choices
        self._random = rng.random
        self.words: list[Word] = []
        self.heads: list[int] = []
        self.relations: list[str] = []
        self.sentiments: list[int] = []
        self.root = self._expand("Review", rng.choice((-1, 1)))

    def _expand(self, symbol: str, polarity: int) -> int:
        """Append a phrase and return the index of its head."""
        options = self._choices[polarity][symbol]
        chosen = options[int(self._random() * len(options))]
        if isinstance(chosen, Word):
            self.words.append(chosen)
            self.heads.append(0)
            self.relations.append("root")
            self.sentiments.append(polarity * chosen.strength)
            return len(self.words) - 1

        head = strongest = 0
        dependents = []
        for part, relation, sign in chosen.items:
            node = self._expand(part, polarity * sign)
            strongest = max(strongest, polarity * self.sentiments[node])
            if relation:
                self.relations[node] = relation
                dependents.append(node)
            else:
                head = node
        for node in dependents:
            self.heads[node] = head + 1
        strength = strongest if chosen.strength is None else chosen.strength
        self.sentiments[head] = polarity * strength
        return head

    def repeats_itself(self) -> bool:
        content = [word.lemma for word in self.words if word.tag in _CONTENT_TAGS]
        return len(set(content)) < len(content)

    def forms(self) -> list[str]:
        forms = [word.form for word in self.words]
        for index, form in enumerate(forms):
            if form == "a" and forms[index + 1][0] in "aeiou":
                forms[index] = "an"
        forms[0] = forms[0].capitalize()
        return forms


def generate_reviews(seed: int = 0) -> Iterator[Tree]:
    """Yield labelled trees without end, and never the same sentence twice."""
    grammar = Grammar((bundled("datasets") / "reviews.grammar").read_text(encoding="utf-8"))
    settings = [
        (
            topic,
            {1: grammar.choices(topic, tense, "good"), -1: grammar.choices(topic, tense, "bad")},
        )
        for topic in TOPICS
        for tense in TENSES
    ]
    rng = random.Random(seed)
    seen: set[str] = set()
    while True:
        topic, choices = rng.choice(settings)
        sentence = _Sentence(choices, rng)
        if sentence.repeats_itself():
            continue
        forms = sentence.forms()
        text = _SPACE_BEFORE_CLITIC.sub("", " ".join(forms))
        if text in seen:
            continue
        seen.add(text)
        yield Tree(
            forms,
            sentence.heads,
            relations=sentence.relations,
            tags=[word.tag for word in sentence.words],
            lemmas=[word.lemma for word in sentence.words],
            label=SENTIMENTS[sentence.sentiments[sentence.root]],
            node_labels=[SENTIMENTS[value] for value in sentence.sentiments],
            meta={"sent_id": f"synthetic-review-{len(seen)}", "text": text, "topic": topic},
        )
