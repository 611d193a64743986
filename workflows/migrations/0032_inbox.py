import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def mark_the_runs_that_needed_staff(apps, _editor):
    figures, steps = (apps.get_model("workflows", name).objects for name in ("RunFigures", "Step"))
    with_a_user = figures.exclude(run__source__in=["schedule", "webhook"])
    with_a_user.update(needed_staff=False)
    with_a_user.filter(run__in=steps.filter(audience="staff").values("run")).update(needed_staff=True)


class Migration(migrations.Migration):

    dependencies = [
        ('workflows', '0031_handovers'),
    ]

    operations = [
        migrations.CreateModel(
            name='InboxClaim',
            fields=[
                ('conversation', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='claim', serialize=False, to='workflows.conversation')),
                ('owner', models.TextField()),
                ('until', models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name='runfigures',
            name='needed_staff',
            field=models.BooleanField(null=True),
        ),
        migrations.CreateModel(
            name='StaffNote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('author', models.TextField()),
                ('text', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('conversation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='workflows.conversation')),
            ],
        ),
        migrations.RunPython(mark_the_runs_that_needed_staff, migrations.RunPython.noop),
    ]
