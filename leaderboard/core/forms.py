"""Form helpers: merging with changes made while a form was open, and showing refusals."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Model, QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from leaderboard.core.errors import InvalidFields, Refusal
from leaderboard.core.records import digest
from leaderboard.core.times import format_time

_SEEN = "seen"
_DIGEST_LENGTH = 10


class MergingForm(forms.BaseForm):
    """A mixin for a form that edits stored values, so that it overwrites no unseen change.

    The page carries a digest of each value in `initial` as it was shown. Where the stored value
    has changed since, a field that was left alone cleans to the stored value, and one that was
    edited too gets an error. Sending the form again then replaces that value.

    Give the form the stored values as `initial` (or `instance`) when it is bound as well, and
    call `super().clean()` before other checks. A request without digests is taken as it is.
    """

    def clean(self) -> dict[str, Any] | None:
        for name in [name for name in self.cleaned_data if name in self._seen]:
            stored = self.initial.get(name)
            seen, sent = self._seen[name], _digest_value(self.cleaned_data[name])
            if _digest_value(stored) in (seen, sent):
                continue
            if sent == seen:
                self.cleaned_data[name] = stored
                continue
            self._seen[name] = _digest_value(stored)
            self.add_error(
                name,
                f"Someone else {_describe_change(self.fields[name], stored)} while this form was "
                "open, so nothing was saved. Save again to replace that, or open the page afresh "
                "to keep it.",
            )
        return super().clean()

    @property
    def edits(self) -> dict[str, Any]:
        """`cleaned_data` less the stored values, so that a simultaneous change is kept too."""
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name not in self.initial or _digest_value(value) != _digest_value(self.initial[name])
        }

    @property
    def seen_input(self) -> SafeString:
        """The hidden input with the digests, which `core/fields.html` includes."""
        shown = {name: _digest_value(self.initial.get(name)) for name in self.fields}
        return format_html(
            '<input type="hidden" name="{}" value="{}">',
            self.add_prefix(_SEEN),
            " ".join(f"{name}:{value}" for name, value in (shown | self._seen).items()),
        )

    @cached_property
    def _seen(self) -> dict[str, str]:
        sent = (item.partition(":") for item in self.data.get(self.add_prefix(_SEEN), "").split())
        return {name: value for name, _, value in sent if name in self.fields}


def add_refusal(form: forms.BaseForm, refusal: Refusal) -> None:
    """Show a service's refusal in a bound form, at the visible fields that it is about."""
    if not isinstance(refusal, InvalidFields):
        form.add_error(None, forms.ValidationError(refusal.lines))
        return
    for (name, text), line in zip(refusal.by_field, refusal.lines, strict=True):
        if name in form.fields and not form[name].is_hidden:
            form.add_error(name, text)
        else:
            form.add_error(None, line)


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The form's values. Raises its errors as a `Refusal`, each after its field's label."""
    if not form.is_valid():
        raise refuse_form(form)
    return form.cleaned_data


def refuse_form(form: forms.BaseForm) -> Refusal:
    """A form's errors as a refusal, each after its field's label."""
    errors = ((name, str(text)) for name, texts in form.errors.items() for text in texts)
    return InvalidFields(errors, {field.name: str(field.label) for field in form})


def _digest_value(value: object) -> str:
    return digest(_plain(value))[:_DIGEST_LENGTH]


def _plain(value: object) -> object:
    """A value as JSON data that is equal for its stored and its cleaned form."""
    match value:
        case datetime():
            return value.astimezone(UTC).isoformat()
        case Model():
            return str(value.pk)
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()} or ""
        case list() | tuple() | set() | QuerySet():
            return sorted(json.dumps(_plain(item), sort_keys=True) for item in value) or ""
        case float() if value.is_integer():
            return str(int(value))
    if value is None or value is False:
        return ""
    return str(value).replace("\r\n", "\n").strip()


def _describe_change(field: forms.Field, value: Any) -> str:
    if isinstance(field, forms.BooleanField):
        return "ticked this" if value else "unticked this"
    if _plain(value) == "":
        return "emptied this"
    if isinstance(value, datetime):
        return f"changed this to {format_time(value)}"
    labels = {str(key): label for key, label in getattr(field, "choices", ())}
    values = value if isinstance(value, list | tuple) else [value]
    text = ", ".join(str(labels.get(str(each), each)) for each in values)
    return f"changed this to “{Truncator(text).chars(200)}”"
