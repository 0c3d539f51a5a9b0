// Sends the customer on to eSewa, unless they have just pressed Back to leave it.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (arrival?.type !== "back_forward") document.querySelector("form")?.submit();
