from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="allowance",
            name="closes_zone",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
