// Subscribes this browser to push messages, and posts the subscription with the page's own form.
const form = /** @type {HTMLFormElement} */ (document.getElementById("push"));
const warning = /** @type {HTMLElement} */ (form.querySelector(".notice"));

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
}

/** @param {PushSubscription} subscription */
function fillIn(subscription) {
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  field("endpoint").value = subscription.endpoint;
  field("p256dh").value = p256dh;
  field("auth").value = auth;
}

async function subscribe() {
  // Safari asks only while the tap is fresh, so this comes before anything that waits.
  await Notification.requestPermission();
  await navigator.serviceWorker.register("/sw.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  fillIn(await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: form.dataset.key ?? "" }));
  form.submit();
}

form.addEventListener("submit", (event) => {
  if (event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  subscribe().catch(() => (warning.hidden = false));
});

const registration = await navigator.serviceWorker?.getRegistration();
const current = await registration?.pushManager?.getSubscription();
if (current) {
  fillIn(current);
  form.querySelector("[formaction]")?.removeAttribute("hidden");
}
