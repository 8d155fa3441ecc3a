"""What each task does. A function's name is its task's, and its docstring is shown in Airflow.

Subjects are imported inside the functions, so that parsing a DAG file loads none of them.
"""
