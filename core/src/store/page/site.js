// Runs the app of a page on the user's own site.
const main = document.querySelector("main");

async function ask(request) {
  const headers = { "Content-Type": "application/json" };
  return (
    await fetch(main.dataset.endpoint, { method: "POST", headers, body: JSON.stringify(request) })
  ).text();
}

const openLink = (url) => !open(url, "_blank", "noopener,noreferrer");
new View(main, { name: "site", ask: main.dataset.endpoint ? ask : undefined, openLink }).open(
  JSON.parse(main.dataset.opened),
);
