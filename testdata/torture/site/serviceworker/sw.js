onactivate = event => event.waitUntil(clients.claim());
onfetch = event => { if (event.request.url.endsWith('virtual')) event.respondWith(fetch('/echo?say=Through+service+worker')); };
