from typing import Any

from django.db import migrations, models

import leaderboard.core.text


def mark_system_only(apps: Any, schema_editor: Any) -> None:
    """Given system-level scores without an SPA mean that there were no segment scores."""
    given = apps.get_model("submissions", "Result").objects.filter(scores__from_system_scores=True)
    alone = given.exclude(scores__figures__has_key="spa").values("entry")
    apps.get_model("submissions", "Entry").objects.filter(pk__in=alone).update(system_only=True)


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0002_parsed_predictions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="submission",
            name="system",
            field=models.CharField(
                blank=True,
                max_length=100,
                validators=[leaderboard.core.text.validate_one_line],
                verbose_name="system name",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="checked_exclusions",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="entry",
            name="checked_manifest",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="entry",
            name="stated_pair",
            field=models.CharField(blank=True, editable=False, max_length=50),
        ),
        migrations.AddField(
            model_name="entry",
            name="system_only",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="entry",
            name="was_primary",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="parsedpredictions",
            name="values_digest",
            field=models.CharField(
                blank=True,
                db_index=True,
                help_text="Equal for equal predictions, whatever their files' format.",
                max_length=64,
            ),
        ),
        migrations.RunPython(mark_system_only, migrations.RunPython.noop),
    ]
