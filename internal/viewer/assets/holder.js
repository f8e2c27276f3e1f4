// Keeps the banner true to the frame. The frame's messages come from archived code, so all that they can do is to
// have the server choose and describe another page.
(() => {
  const frame = document.querySelector('iframe');
  if (!frame) return;
  const part = (id) => document.getElementById(id);
  let roots = 0, loads = 0, leaving = false;

  addEventListener('message', ({ source, data }) => {
    if (data?.befund === 'root' && source === frame.contentWindow) roots++;
    if (data?.befund !== 'leave' || typeof data.to !== 'string') return;
    const next = 'follow?' + new URLSearchParams({ to: data.to, capture: typeof data.capture === 'string' ? data.capture : '' });
    if (navigator.userActivation?.isActive === false) {
      part('onward').hidden = false;
      part('onward').querySelector('a').href = next;
      return;
    }
    leaving = true;
    // A frame that has moved has its entry in the history already.
    location[data.moved ? 'replace' : 'assign'](next);
  });
  frame.addEventListener('load', () => {
    loads++;
    setTimeout(() => { part('strayed').hidden = leaving || loads <= Math.max(roots, 1); }, 1000);
  });
  frame.contentWindow.location.replace(frame.dataset.source);

  let shown = '';
  const poll = async (delay) => {
    try {
      const response = await fetch('log?frame=' + frame.dataset.frame);
      const text = response.ok ? await response.text() : shown;
      part('offline').hidden = response.ok;
      if (text !== shown) list(JSON.parse((shown = text)));
    } catch {
      part('offline').hidden = leaving;
    }
    setTimeout(poll, delay, Math.min(delay * 1.5, 3000));
  };
  const list = ({ summary, entries }) => {
    part('log').hidden = !summary;
    part('log-summary').textContent = summary;
    part('log-entries').replaceChildren(...entries.map(({ url, reason }) => {
      const item = document.createElement('li'), address = document.createElement('code');
      address.textContent = url;
      item.append(address, reason);
      return item;
    }));
  };
  poll(300);
})();
