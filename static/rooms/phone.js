// A phone's ballot. One vote is on its way at a time, so the last tap is the one that counts.

const ballot = document.getElementById("ballot");
const receiptOfVote = ballot.querySelector("[role=status]");
const reading = document.getElementById("reading");
let counted = ballot.dataset.mine;
let chosen = counted;
let sending = false;
let refusal = "";

// The page may be the answer to a POST, which a reload must not offer to send again.
history.replaceState(null, "", location.href);

function markBallot() {
  let mine = null;
  for (const button of document.querySelectorAll("[form=ballot]")) {
    button.setAttribute("aria-pressed", button.value === chosen);
    if (button.value === chosen) mine = button;
  }
  for (const row of document.querySelectorAll("[data-choice]")) {
    row.classList.toggle("mine", row.dataset.choice === counted);
  }
  const settled = mine ? "Your vote is in. You can change it until the vote closes." : "";
  receiptOfVote.textContent = refusal || (sending ? "Sending your vote. It keeps trying by itself." : settled);
  receiptOfVote.classList.toggle("settled", !refusal && !sending);
}

async function vote(choice) {
  [chosen, refusal] = [choice, ""];
  if (sending) return markBallot();
  sending = true;
  markBallot();
  for (let sent = null; sent !== chosen; ) {
    sent = chosen;
    const answer = await send(ballot, { choice: sent }, { stillWanted: () => sent === chosen });
    if (!answer) counted = sent;
    refusal = sent === chosen ? answer : "";
  }
  [chosen, sending] = [counted, false];
  markBallot();
}

ballot.addEventListener("submit", (event) => {
  event.preventDefault();
  vote(event.submitter.value);
});
document.addEventListener("live:phone", () => {
  refusal = "";
  markBallot();
  document.querySelector("[form=ballot]")?.closest("section").scrollIntoView({ block: "nearest" });
});
document.addEventListener("htmx:afterSwap", () => {
  // The exhibits look like a page, so Back must close them and not leave the talk.
  if (!reading.open) history.pushState({ reading: true }, "");
  reading.showModal();
  reading.scrollTop = 0;
});
addEventListener("popstate", () => reading.close());
reading.addEventListener("close", () => history.state?.reading && history.back());
markBallot();
