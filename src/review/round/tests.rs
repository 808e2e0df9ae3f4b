use super::*;
use Verdict::{Approve, RequestChanges};

fn author() -> Party {
    Party::agent("author")
}

fn round(panel: &[&Party], verdicts: &[(&Party, Verdict)]) -> Round {
    Round {
        panel: panel.iter().map(|member| (*member).clone()).collect(),
        verdicts: verdicts
            .iter()
            .map(|(reviewer, verdict)| ((*reviewer).clone(), *verdict))
            .collect(),
        submitter: author(),
        blocking_threads: 0,
        raised_here: 0,
    }
}

fn in_round(number: u32) -> Progress {
    Progress {
        spent: number - 1,
        ..Progress::default()
    }
}

#[test]
fn convergence_needs_the_whole_panel_and_no_blocking_thread() {
    let (one, two, other) = (
        Party::person("one"),
        Party::agent("two"),
        Party::agent("other"),
    );
    let panel = [&one, &two];
    assert_eq!(round(&[], &[]).outcome(), RoundOutcome::Open);
    assert_eq!(
        round(&panel, &[(&one, Approve), (&other, Approve)]).outcome(),
        RoundOutcome::Open
    );
    let mut approved = round(
        &panel,
        &[(&one, Approve), (&two, Approve), (&other, RequestChanges)],
    );
    assert_eq!(
        Progress::default().status(&approved, Seal::Unsigned),
        Status::Converged
    );
    approved.blocking_threads = 1;
    assert_eq!(approved.outcome(), RoundOutcome::NotConverged);
    assert_eq!(
        Progress::default().turn(&approved, Seal::Unsigned, 3),
        Turn::Reviewer
    );
}

#[test]
fn approval_is_tested_before_the_cap() {
    let critic = Party::agent("critic");
    for (verdict, status) in [
        (Approve, Status::Converged),
        (RequestChanges, Status::Escalated),
    ] {
        let (mut progress, last) = (in_round(3), round(&[], &[(&critic, verdict)]));
        progress.update(&last, 3, &critic);
        assert_eq!(progress.status(&last, Seal::Unsigned), status);
    }
}

#[test]
fn only_a_person_lifts_an_escalation() {
    let critic = Party::agent("critic");
    let mut progress = Progress {
        hold: Some(Hold::RoundCap),
        ..in_round(3)
    };
    let approved = round(&[], &[(&critic, Approve)]);
    progress.update(&approved, 3, &critic);
    assert_eq!(
        progress.revise(&approved, 3, &author()),
        Err(RevisionRefusedError::Escalated)
    );
    progress.update(&approved, 3, &Party::person("owner"));
    assert_eq!(progress.revise(&approved, 3, &author()), Ok(()));
    assert_eq!(progress.round_number(), 1);
}

#[test]
fn revising_before_the_panel_finishes_does_not_dodge_the_cap() {
    let (one, two) = (Party::agent("one"), Party::agent("two"));
    let half = round(&[&one, &two], &[(&one, RequestChanges)]);
    let mut progress = Progress::default();
    assert_eq!(progress.revise(&half, 2, &author()), Ok(()));
    assert_eq!(
        progress.revise(&half, 2, &author()),
        Err(RevisionRefusedError::LastRound)
    );
    assert_eq!(
        progress.turn(&half, Seal::Unsigned, 2),
        Turn::Panel(vec![two])
    );
}

#[test]
fn neither_an_unreviewed_nor_a_self_approved_revision_moves_the_count() {
    let mut progress = in_round(2);
    progress.revise(&round(&[], &[]), 3, &author()).unwrap();
    progress
        .revise(&round(&[], &[(&author(), Approve)]), 3, &author())
        .unwrap();
    assert_eq!(progress.round_number(), 2);
}

#[test]
fn an_extension_allows_that_many_more_rounds() {
    let owner = Party::person("owner");
    let failed = round(&[], &[(&owner, RequestChanges)]);
    let mut progress = Progress {
        hold: Some(Hold::RoundCap),
        ..in_round(3)
    };
    progress.extend(1, 3);
    progress.update(&failed, 3, &owner);
    progress.revise(&failed, 3, &author()).unwrap();
    progress.update(&failed, 3, &owner);
    assert_eq!(progress.hold, Some(Hold::RoundCap));
}

#[test]
fn an_extension_never_shortens_a_review() {
    let mut progress = Progress::default();
    progress.extend(1, 3);
    assert_eq!(progress.limit(3), 3);
}

#[test]
fn a_persons_objection_from_off_the_panel_counts_towards_the_cap() {
    let (critic, owner) = (Party::agent("critic"), Party::person("owner"));
    let disputed = round(&[&critic], &[(&owner, RequestChanges), (&critic, Approve)]);
    let mut progress = Progress::default();
    progress.revise(&disputed, 2, &author()).unwrap();
    progress.update(&disputed, 2, &critic);
    assert_eq!(
        progress.status(&disputed, Seal::Unsigned),
        Status::Escalated
    );
    progress.update(&disputed, 2, &owner);
    assert_eq!(progress.hold, Some(Hold::RoundCap));
}
