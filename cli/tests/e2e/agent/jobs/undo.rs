//! A job's changes belong to the run that started it.

use super::{AWAIT_GO, Site, until};

#[test]
fn undo_puts_back_the_calls_changes_and_the_jobs_once_that_has_ended() {
    let site = Site::new();
    let script = format!("rm README.md; ({AWAIT_GO}; rm sub/notes.txt; touch done; sleep 600) &");
    let result = site.run(&["sh", "--json", &script]).json();
    let [run, id] = ["run", "job"].map(|key| result[key].as_str().unwrap());
    assert_eq!(result["changes"]["deleted"], 1);
    assert!(
        result["stderr"]
            .as_str()
            .unwrap()
            .contains(&format!("gofence undo {run}"))
    );
    site.go();
    until(|| site.work.join("done").exists());
    for request in [&["undo"][..], &["undo", run]] {
        site.run(request)
            .exits(1)
            .says(&format!("gofence jobs stop {id}"));
    }
    assert!(!site.work.join("README.md").exists());
    site.run(&["jobs", "stop", id]).exits(0);
    site.run(&["undo", run]).exits(0);
    assert_eq!(site.read("work/README.md"), "# Demo\n");
    assert_eq!(site.read("work/sub/notes.txt"), "one\ntwo\n");
    assert!(!site.work.join("done").exists() && site.work.join("go").exists());
}

#[test]
fn a_running_job_is_not_in_the_way_of_later_runs() {
    let site = Site::new();
    let id = site.start(&format!("({AWAIT_GO}; touch made; sleep 600) &"));
    site.sh("rm README.md").exits(0);
    // The job's first change is the newest of all.
    site.go();
    until(|| site.job(&id)["run"].is_string());
    let runs = site.run(&["history", "--json"]).json()["runs"].take();
    assert!(
        runs[1]["id"] == site.job(&id)["run"] && runs[1]["running"] == true,
        "{runs}"
    );
    site.run(&["undo"]).exits(0).prints("README.md");
    assert_eq!(site.read("work/README.md"), "# Demo\n");
    assert_eq!(site.job(&id)["state"], "running");
}
