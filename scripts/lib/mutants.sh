# shellcheck shell=bash disable=SC2154 # common.sh sets $root
# A mutant is a patch in tests/faults/mutants/ that takes out one safeguard. Above the diff it has three lines:
#   Takes out: the safeguard, in words
#   Storm: the test in tests/faults that must then fail
#   Says: words that its failure must hold
# Make the diff with `git diff -U0`, so that changes to the lines around it don't matter.

mutant_folder=$root/tests/faults/mutants

mutant_names() { basename --suffix=.patch "$mutant_folder"/*.patch; }

# mutant_field NAME FIELD
mutant_field() { sed -n "s/^$2: //p" "$mutant_folder/$1.patch"; }

# apply_mutant TREE NAME [PATCH OPTION...]
apply_mutant() {
  patch --directory="$1" --input="$mutant_folder/$2.patch" --strip=1 --force --fuzz=0 --silent \
    --no-backup-if-mismatch "${@:3}"
}

# Fails if a mutant no longer fits the code or the tests. It builds nothing.
check_mutants() {
  local name status=0
  for name in $(mutant_names); do
    if ! apply_mutant "$root" "$name" --dry-run; then
      say "The mutant $name no longer applies"
      status=1
    elif ! grep -qF "TEST(Faults, $(mutant_field "$name" Storm))" "$root"/tests/faults/*.cpp ||
      [[ -z $(mutant_field "$name" Says) ]]; then
      say "The mutant $name must name a storm, and what that says"
      status=1
    fi
  done
  return $status
}

# run_mutants [NAME...]: those, or all, in an unoptimised copy of the checkout. Each storm must first pass as the code is.
run_mutants() {
  local copy=$root/build-mutant name storm missed=()
  check_mutants || die "bring the mutants above up to date"
  # An interrupted run may have left a mutant in the old copy. ccache makes a new one cheap.
  rm -rf "$copy"
  mkdir -p "$copy/logs"
  tar -C "$root" --exclude=node_modules --exclude='./build*' --exclude='./.*' -c . | tar -C "$copy" -x
  local mutant_folder=$copy/tests/faults/mutants
  root=$copy configure "$copy/build" -DBUILD_TESTING=ON -DCMAKE_BUILD_TYPE=Unoptimised

  # run_storm STORM LOG: builds the copy as it stands, and says whether the storm passes.
  run_storm() {
    CCACHE_BASEDIR=$copy cmake --build "$copy/build" --target outbox faults_tests --parallel "$(job_count)" \
      >"$copy/logs/$2" 2>&1 || die "the build failed: see $copy/logs/$2"
    "$copy/build/faults_tests" --gtest_filter="Faults.$1" >"$copy/logs/$2" 2>&1
  }

  if (($# == 0)); then
    # This test makes its own mutant, in its own database, and passes if the suite notices it.
    say "Without the gate's commit"
    run_storm TheSuiteFailsWithoutTheGatesCommit gate-commit || die "not noticed: see $copy/logs/gate-commit"
    # shellcheck disable=SC2046 # each name is one word
    set -- $(mutant_names)
  fi
  for storm in $(for name; do mutant_field "$name" Storm; done | sort -u); do
    say "$storm, with no mutant"
    run_storm "$storm" "$storm" || die "it fails even so: see $copy/logs/$storm"
  done
  for name; do
    say "Without $(mutant_field "$name" 'Takes out')"
    apply_mutant "$copy" "$name" --backup --prefix=originals/
    if run_storm "$(mutant_field "$name" Storm)" "$name" ||
      ! grep -F --max-count=1 -- "$(mutant_field "$name" Says)" "$copy/logs/$name"; then
      say "Not noticed: see $copy/logs/$name"
      missed+=("$name")
    fi
    cp -r "$copy"/originals/* "$copy"
    rm -r "$copy/originals"
  done
  ((${#missed[@]} == 0)) || die "with the seed $OUTBOX_FAULTS_SEED, the suite didn't notice: ${missed[*]}"
  say "The suite noticed every mutant"
}
