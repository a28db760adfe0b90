import hashlib
from typing import Any

from django.db import migrations, models


def share_worlds(apps: Any, schema_editor: Any) -> None:
    for edition in apps.get_model("game", "StoredEdition").objects.all():
        edition.world, _ = apps.get_model("game", "StoredWorld").objects.get_or_create(
            key=hashlib.sha256(edition.own_world.encode()).hexdigest(), json=edition.own_world
        )
        edition.save()


class Migration(migrations.Migration):
    dependencies = [("game", "0002_shared_investigations")]

    operations = [
        migrations.CreateModel(
            name="StoredWorld",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("json", models.TextField()),
            ],
        ),
        migrations.RenameField("storededition", "world", "own_world"),
        migrations.AddField(
            "storededition",
            "world",
            models.ForeignKey(
                "game.storedworld", null=True, on_delete=models.PROTECT, db_index=False
            ),
        ),
        migrations.RunPython(share_worlds),
    ]
