// Scanning the code was the choice to join, so there is nothing more to tap.
document.getElementById("come-in").requestSubmit();
