bundle:
  name: shop
variables:
  cluster_id:
    description: The cluster that runs starloom itself; a single node will do
  starloom_binary:
    description: A Linux build of starloom, on a volume
  starloom_target:
    description: The target in starloom.yaml
resources:
  jobs:
    load:
      name: shop load
      max_concurrent_runs: 1
      tasks:
        - task_key: migrate
          existing_cluster_id: ${var.cluster_id}
          spark_python_task:
            python_file: starloom_launch.py
            parameters:
              - ${var.starloom_binary}
              - ${workspace.file_path}
              - migrate
              - up
              - --target
              - ${var.starloom_target}
        - task_key: apply
          depends_on:
            - task_key: migrate
          existing_cluster_id: ${var.cluster_id}
          spark_python_task:
            python_file: starloom_launch.py
            parameters:
              - ${var.starloom_binary}
              - ${workspace.file_path}
              - apply
              - --target
              - ${var.starloom_target}
targets:
  dev:
    mode: development
    default: true
    variables:
      starloom_target: test
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}
    variables:
      starloom_target: prod
