from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("standings", "0004_store_comparisons")]

    operations = [
        migrations.AddField(
            model_name="snapshot",
            name="changes",
            field=models.JSONField(
                default=list, help_text="How its boards differ from the previous snapshot's."
            ),
        ),
        migrations.AddField(
            model_name="frozenboard",
            name="key",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.AddField(
            model_name="frozenboard",
            name="test_sets",
            field=models.JSONField(default=dict, help_text="Id → language pair, as it was then."),
        ),
        migrations.AlterField(
            model_name="board",
            name="previous",
            field=models.JSONField(
                default=dict, help_text="Who moved with the last change of gold or settings."
            ),
        ),
    ]
