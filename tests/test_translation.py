import ast
import pickle
import threading
from functools import cache
from string import Formatter

import polib
import pytest

from annealnet.translation import LANGUAGES, LOCALES, Message, in_language, message_of, tr, translated
from annealnet.wording import joined, listed, listed_with_reasons, prose

TRANSLATIONS = [language for language in LANGUAGES if language != "en"]


@cache
def modules():
    paths = [path for path in LOCALES.parent.rglob("*.py") if path.name != "translation.py"]
    texts = {path.relative_to(LOCALES.parent): path.read_text(encoding="utf-8") for path in paths}
    return {path: ast.parse(text) for path, text in texts.items() if "annealnet.translation" in text}


def calls(tree, *names):
    return [n for n in ast.walk(tree) if isinstance(n, ast.Call) and getattr(n.func, "id", None) in names]


def marked():
    """The English forms of every message, with its call and its file."""
    for path, tree in modules().items():
        for call in calls(tree, "tr", "Message"):
            is_literal = all(isinstance(text, ast.Constant) for text in call.args)
            assert is_literal, f"{path}:{call.lineno}: a message is one literal, with its values as keywords"
            yield tuple(text.value for text in call.args), call, path


def entries(language):
    for path in sorted((LOCALES / language).glob("*.po")):
        for entry in polib.pofile(str(path)).translated_entries():
            english = (entry.msgid, entry.msgid_plural) if entry.msgid_plural else (entry.msgid,)
            yield english, tuple(entry.msgstr_plural.values()) or (entry.msgstr,)


def fields(*forms):
    return {
        (name, spec) for form in forms for _, name, spec, _ in Formatter().parse(form) if name is not None
    }


def blank_entry(english, path):
    plural = {"msgid_plural": english[1], "msgstr_plural": {0: ""}} if english[1:] else {}
    return f"# {path}\n{polib.POEntry(msgid=english[0], **plural)}"


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_every_message_is_translated(language):
    known = dict(entries(language))
    missing = {english: blank_entry(english, path) for english, _, path in marked() if english not in known}
    if missing:
        pytest.fail(f"Add to a file in locales/{language}:\n\n" + "\n".join(missing.values()), pytrace=False)


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_no_translation_is_left_over_or_at_odds_with_another(language):
    known = dict(entries(language))
    assert known.keys() - {english for english, _, _ in marked()} == set()
    assert [english for english, forms in entries(language) if forms != known[english]] == []


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_a_translation_has_the_fields_of_its_message(language):
    assert [english for english, forms in entries(language) if fields(*forms) != fields(*english)] == []


def test_every_field_is_given_a_value():
    for english, call, path in marked():
        needed = {name for name, _ in fields(*english)} | ({"count"} if english[1:] else set())
        assert needed == {keyword.arg for keyword in call.keywords}, f"{path}:{call.lineno}"


def test_nothing_is_translated_on_import():
    for path, tree in modules().items():
        functions = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.Lambda))]
        deferred = {call for function in functions for call in calls(function, "tr")}
        assert set(calls(tree, "tr")) == deferred, f"{path}: a constant is a Message"


def test_a_kept_message_is_english_until_it_is_shown():
    with in_language("zh"):
        rows = Message("{count:,} row", "{count:,} rows", count=1200)
        kept = pickle.loads(pickle.dumps(Message("Predicting {targets}", targets=rows)))
        assert kept == "Predicting 1,200 rows"
        assert translated(kept) == "预测1,200个样本"
    assert translated(kept) == "Predicting 1,200 rows"


def test_a_list_or_an_edited_message_is_translated_in_its_parts():
    reasons = listed_with_reasons({"a": Message("constant"), "b": Message("an ID"), "c": Message("empty")}, 2)
    kept = pickle.loads(pickle.dumps(Message.composed(str.replace, reasons, "b", "B")))
    assert kept == "a (constant), B (an ID) and 1 more"
    assert listed([]) == ""
    with in_language("zh"):
        assert translated(kept) == "a（取值不变）、B（它是编号）等（另有1项）"


def test_an_error_keeps_its_message():
    message = Message("Regression")
    assert message_of(OSError(message)) is message
    assert message_of(KeyError("plain")) == "'plain'"
    assert message_of(MemoryError()) == ""


def test_the_users_text_is_neither_translated_nor_formatted():
    with in_language("zh"):
        assert joined(["Scores", "{0}", "%s"]) == "Scores、{0}和%s"
        assert prose(["一。", "Two.", "", "三。"]) == "一。Two. 三。"


def test_two_threads_speak_two_languages_at_once():
    said, both_inside = {}, threading.Barrier(2, timeout=30)

    def speak(language):
        with in_language(language):
            both_inside.wait()
            said[language] = tr("Regression")
            both_inside.wait()

    threads = [threading.Thread(target=speak, args=[language]) for language in ("en", "zh")]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert said == {"en": "Regression", "zh": "回归"}


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match="en or zh; got 'fr'"), in_language("fr"):
        pass
