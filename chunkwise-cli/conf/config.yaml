# Flink options for the interactive SQL client. The launcher passes its own with -D.
execution.target: local
