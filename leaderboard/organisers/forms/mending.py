"""Forms for renaming a language pair, and for confirming a deletion."""

from typing import Any

from django import forms

from leaderboard.organisers.mending.deletion import Deletable, submissions_in


class RenamePairForm(forms.Form):
    pair = forms.CharField(label="Language pair", max_length=50, help_text="Like et-en.")


class DeleteForm(forms.Form):
    """Asks for the record's slug, and again if uploads have arrived since they were counted."""

    slug = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "off"}))
    counted = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, record: Deletable, **options: Any) -> None:
        super().__init__(*args, **options)
        self.record = record
        self.fields["slug"].label = f"To confirm, type its short name, “{record.slug}”"
        self.initial["counted"] = str(submissions_in(record).count())

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.record.slug:
            raise forms.ValidationError(f"That is not its short name. Type “{self.record.slug}”.")
        return self.record.slug

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("counted") not in ("", self.initial["counted"]):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["counted"] = self.initial["counted"]
            raise forms.ValidationError(
                "Its submissions have changed since you opened this page. Check the new counts "
                "above, and confirm again."
            )
        return self.cleaned_data
