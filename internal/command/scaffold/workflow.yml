# Checks the model in each pull request, and comments with what it changes. It needs no warehouse.
# GitHub reads this file only from the repository's top folder. If the project is in another, move the file and set PROJECT.
name: Starloom
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  PROJECT: .

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The pull request's merge, and the base that it is compared with.
          persist-credentials: false

      # Put the Linux archive from Starloom's `make dist` where the runner can fetch it, and set these two repository variables.
      - name: Install Starloom
        env:
          URL: ${{ vars.STARLOOM_ARCHIVE_URL }}
          SHA256: ${{ vars.STARLOOM_ARCHIVE_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl -fsSL -o starloom.tar.gz "${URL:?set the repository variable STARLOOM_ARCHIVE_URL}"
          echo "${SHA256:?set the repository variable STARLOOM_ARCHIVE_SHA256}  starloom.tar.gz" | sha256sum --check
          mkdir starloom
          tar -xzf starloom.tar.gz -C starloom --strip-components 1
          echo "$RUNNER_TEMP/starloom" >> "$GITHUB_PATH"

      - name: Validate
        run: starloom -C "$PROJECT" validate --format github

      - name: Review
        run: |
          starloom -C "$PROJECT" plan --against HEAD^1 --format markdown > "$RUNNER_TEMP/review.md"
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"

      # A fork's pull request cannot write comments; its review is in the job's summary.
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          export MARK="<!-- starloom $PROJECT -->"
          { echo "$MARK"; cat "$RUNNER_TEMP/review.md"; } > "$RUNNER_TEMP/comment.md"
          earlier=$(gh api --paginate "$ISSUES/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id' | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent -X PATCH "$ISSUES/comments/$earlier" -F "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent "$ISSUES/$NUMBER/comments" -F "body=@$RUNNER_TEMP/comment.md"
          fi

      - name: Require the migration
        run: starloom -C "$PROJECT" diff --against migrations

      - name: Play the scenarios
        run: if [ -d "$PROJECT/tests" ]; then starloom -C "$PROJECT" test --shuffle; fi
