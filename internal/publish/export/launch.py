"""Runs starloom from a Databricks job, which has no task for a binary."""

import os
import shutil
import subprocess
import sys
import tempfile

from databricks.sdk import WorkspaceClient


def main(binary: str, project: str, *arguments: str) -> None:
    # The job's own identity, which the target reads as ${env.DATABRICKS_TOKEN}.
    config = WorkspaceClient().config
    token = config.authenticate()["Authorization"].removeprefix("Bearer ")
    environment = {**os.environ, "DATABRICKS_HOST": config.host, "DATABRICKS_TOKEN": token}
    with tempfile.TemporaryDirectory() as folder:
        # A file on a volume cannot be made executable.
        local = shutil.copy(binary, folder)
        os.chmod(local, 0o700)
        subprocess.run([local, "-C", project, *arguments], env=environment, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
