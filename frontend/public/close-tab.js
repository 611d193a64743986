/* global window */
// The tab was opened only to connect an account. Where a browser will not close it, the page says that it can be closed.
window.setTimeout(() => window.close(), 1000);
