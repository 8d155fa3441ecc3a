"""Everything that knows about Airflow."""
