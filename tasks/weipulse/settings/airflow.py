"""Settings of the DAGs, and of the Airflow that `weipulse up` starts."""

from weipulse.settings.section import Section


class AirflowSettings(Section):
    pass
