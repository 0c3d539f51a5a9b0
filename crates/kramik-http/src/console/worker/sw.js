// Shows the server's push messages, and opens the page that each is about. It caches nothing.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("push", (event) => {
  /** @type {{title: string, body: string, shop: string | null, page: string, tag: string}} */
  const { title, body, shop, page, tag } = event.data?.json() ?? { title: "Kramik" };
  const data = shop ? `/shops/${encodeURIComponent(shop)}/${page}` : "/";
  event.waitUntil(worker.registration.showNotification(title, { body, tag, data, icon: "/assets/icon-192.png" }));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data));
});
