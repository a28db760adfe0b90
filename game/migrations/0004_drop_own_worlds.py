"""Separate, because PostgreSQL will not alter a table in the transaction that filled it."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("game", "0003_shared_worlds")]

    operations = [
        migrations.RemoveField("storededition", "own_world"),
        migrations.AlterField(
            "storededition",
            "world",
            models.ForeignKey("game.storedworld", on_delete=models.PROTECT, db_index=False),
        ),
    ]
