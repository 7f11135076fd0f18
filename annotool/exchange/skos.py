"""Reading a thesaurus in SKOS: labels, broader terms, scope notes and identifiers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from annotool.errors import AnnotoolError
from annotool.exchange.limits import MAX_THESAURUS_BYTES, check_size, check_tag
from annotool.exchange.records import Records, TagRecord
from annotool.terms import TagPath, clean_name, name_key
from annotool.user_files import open_text

SUFFIXES = (".ttl", ".nt", ".n3", ".rdf", ".owl", ".skos", ".xml", ".jsonld")

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NO_TERMS = {_SKOS + kind for kind in ("ConceptScheme", "Collection", "OrderedCollection")}
_LOCAL = "annotool:/"
"""What relative identifiers are resolved against, so that they hold no path of this computer."""


def read_skos(path: Path) -> Records:
    """Return the concepts as tags, parents first."""
    graph = _Graph(path)
    concepts = [node for node in graph.labelled() if graph.texts(node, "prefLabel")]
    if not concepts:
        raise AnnotoolError(f"{path} has no SKOS concept with a preferred label.")
    check_size(len(concepts), 0, path)
    counts = Counter(
        language for node in concepts for language in dict(graph.texts(node, "prefLabel"))
    )
    # English, which the image model reads best, unless most concepts lack it.
    language = "en" if 2 * counts["en"] >= len(concepts) else counts.most_common(1)[0][0]

    def best(texts: list[tuple[str, str]]) -> list[str]:
        """Return the texts in the best language that there is."""
        first = min((tag for tag, _ in texts), key=lambda t: (t != language, t), default="")
        return [text for tag, text in texts if tag == first]

    known = set(concepts)
    broader = {node: [up for up in graph.broader(node) if up in known] for node in concepts}
    paths: dict[str | None, TagPath] = {None: ()}
    taken: set[tuple[str | None, str]] = set()
    records: list[TagRecord] = []
    for node, parent in _tree_order(broader):
        labels = [graph.texts(node, kind) for kind in ("prefLabel", "altLabel", "hiddenLabel")]
        name, identifier = best(labels[0])[0], graph.identifier(node)
        synonyms = tuple(text for texts in labels for _, text in texts)
        if (parent, name_key(name)) in taken:
            name = f"{name} ({re.split('[/#]', identifier.rstrip('/'))[-1] or len(records)})"
        taken.add((parent, name_key(name)))
        paths[node] = (*paths[parent], name)
        check_tag(paths[node], str(path))
        note = " ".join(best(graph.texts(node, "scopeNote") or graph.texts(node, "definition")))
        records.append(TagRecord(paths[node], synonyms, identifier=identifier, note=note))
    notes = []
    if several := sum(len(ups) > 1 for ups in broader.values()):
        notes.append(f"Terms with several broader terms are filed under the first: {several:,}.")
    return Records(records, is_vocabulary=True, notes=notes)


def _tree_order(broader: dict[str, list[str]]) -> Iterator[tuple[str, str | None]]:
    """Yield each concept once with its parent, after that parent. A cycle is cut."""
    seen: set[str] = set()
    for start in broader:
        line, node = [], start
        while node not in seen:
            seen.add(node)
            line.append(node)
            node = next(iter(broader[node]), node)
        parent = None if node in line else node
        for concept in reversed(line):
            yield concept, parent
            parent = concept


class _Graph:
    """The statements that matter here, by predicate and subject."""

    def __init__(self, path: Path) -> None:
        from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

        self._texts: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self._links: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._blank: set[str] = set()
        try:
            data, extension = _contents(path)
            form = RdfFormat.from_extension(extension)
            for subject, predicate, value, _ in parse(data, form, base_iri=_LOCAL, lenient=True):
                if not predicate.value.startswith((_SKOS, _SKOS_XL, _RDF)):
                    continue
                node, verb = subject.value, predicate.value
                if isinstance(subject, BlankNode):
                    self._blank.add(node)
                if isinstance(value, Literal):
                    if text := clean_name(value.value):
                        language = (value.language or "").lower().partition("-")[0]
                        self._texts[verb, node].append((language, text))
                elif isinstance(value, NamedNode | BlankNode):
                    if verb == _SKOS + "narrower":
                        self._links[_SKOS + "broader", value.value].append(node)
                    else:
                        self._links[verb, node].append(value.value)
        except (SyntaxError, ValueError) as error:
            raise AnnotoolError(f"{path} cannot be read as SKOS: {error}.") from error

    def labelled(self) -> list[str]:
        kinds = (_SKOS + "prefLabel", _SKOS_XL + "prefLabel")
        nodes = dict.fromkeys(node for verb, node in [*self._texts, *self._links] if verb in kinds)
        return [n for n in nodes if _NO_TERMS.isdisjoint(self._links.get((_RDF + "type", n), ()))]

    def texts(self, node: str, name: str) -> list[tuple[str, str]]:
        """Return each language and text, also where a label or a note is a resource."""
        found = list(self._texts.get((_SKOS + name, node), ()))
        for verb, inner in ((_SKOS_XL, _SKOS_XL + "literalForm"), (_SKOS, _RDF + "value")):
            for resource in self._links.get((verb + name, node), ()):
                found += self._texts.get((inner, resource), ())
        return found

    def broader(self, node: str) -> list[str]:
        ups = self._links.get((_SKOS + "broader", node), ())
        return [up for up in dict.fromkeys(ups) if up != node]

    def identifier(self, node: str) -> str:
        if node in self._blank:
            return next((text for _, text in self.texts(node, "notation")), "")
        return node.removeprefix(_LOCAL)


def _contents(path: Path) -> tuple[bytes, str]:
    """Return UTF-8 and the usual extension of its syntax, which thesauri do not always bear."""
    with open_text(path, MAX_THESAURUS_BYTES) as file:
        if path.suffix.lower() in (".ttl", ".nt", ".n3", ".jsonld"):
            return file.read().encode(), "jsonld" if path.suffix.lower() == ".jsonld" else "ttl"
        data = path.read_bytes()
    if not re.search(rb"<\?xml|xmlns", data[:4096].replace(b"\0", b"")):
        return data.removeprefix(b"\xef\xbb\xbf"), "ttl"
    # Editors abbreviate namespaces as entities. libxml2 expands them, within its limits.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True)
    return etree.tostring(etree.fromstring(data, parser), encoding="utf-8"), "rdf"
