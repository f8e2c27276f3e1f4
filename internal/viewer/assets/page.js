// Runs first in every archived document. It sends URLs that scripts build to the case instead of the live web, takes
// away what no policy can confine, and tells the banner when the frame leaves its page. It is a help and no barrier:
// what it misses, the Content-Security-Policy blocks.
({ origin, own, holder, hop }) => {
  const tag = document.currentScript;
  const { root, capture } = tag.dataset;
  tag.remove();
  const isPage = parent === top;
  const activation = navigator.userActivation;
  const tell = top.postMessage.bind(top);
  const leave = (to, more) => tell({ befund: 'leave', to, ...more }, holder);
  if (isPage && root === undefined) {
    leave(location.href, { capture, moved: true });
    stop();
    return;
  }
  if (isPage) tell({ befund: 'root' }, holder);

  const site = '.' + new URL(holder).host;
  const map = (value) => {
    const text = String(value).trim();
    if (!/^(https?:|[/\\]{2})/i.test(text)) return value;
    let url;
    try { url = new URL(text, origin); } catch { return value; }
    const rest = url.pathname + url.search + url.hash;
    if (url.host.endsWith(site)) return url.origin === own ? value : new URL(own).protocol + '//' + url.host + rest;
    return url.origin === origin ? own + rest : own + hop + url.origin + rest;
  };
  const mapSet = (text) => String(text).replace(/(^|[\s,])((?:https?:)?\/\/\S*[^\s,])/gi, (_, before, url) => before + map(url));
  const mapCSS = (text) => String(text).replace(/((?:url\(|@import)\s*["']?)((?:https?:)?\/\/[^\s"')]+)/gi, (_, before, url) => before + map(url));
  const mappers = {
    src: map, href: map, 'xlink:href': map, action: map, formaction: map, poster: map, background: map, data: map,
    srcset: mapSet, imagesrcset: mapSet, style: mapCSS, integrity: () => '', ping: () => '',
  };
  const mapAttribute = (name, value) => (Object.hasOwn(mappers, name) ? mappers[name](value) : value);
  const mapHTML = (text) => (typeof text !== 'string' ? text : text.replace(/<[a-z][^<>]*/gi, (markup) =>
    markup.replace(/(\s([\w:]+)\s*=\s*)(?:"([^"]*)|'([^']*)|(\S+))/g, (all, before, name, double, single, bare) => {
      const value = double ?? single ?? bare;
      return all.slice(0, all.length - value.length) + mapAttribute(name.toLowerCase(), value);
    })));

  const prepared = new WeakSet();
  const prepare = (w) => {
    try {
      if (!w || prepared.has(w.document)) return;
      prepared.add(w.document);
    } catch { return; } // Another origin has a script of its own.
    for (const name of Object.getOwnPropertyNames(w)) if (/^(webkit|moz)?RTC|^WebTransport/.test(name)) delete w[name];
    delete w.Navigator.prototype.serviceWorker;

    const call = (owner, name, change) => {
      if (!owner?.[name]) return;
      owner[name] = new Proxy(owner[name], {
        apply: (f, self, args) => Reflect.apply(f, self, change(args)),
        construct: (f, args, kind) => Reflect.construct(f, change(args), kind),
      });
    };
    const at = (i, mapper) => (args) => args.map((value, n) => (n === i ? mapper(value) : value));
    const property = (owner, name, change) => {
      const old = owner && Object.getOwnPropertyDescriptor(owner, name);
      if (old) Object.defineProperty(owner, name, { ...old, ...change(old) });
    };
    const setter = (owner, name, mapper) => property(owner, name, (old) => ({ set(value) { old.set.call(this, mapper(value)); } }));

    for (const name of ['fetch', 'Request', 'EventSource', 'Worker', 'SharedWorker', 'Audio']) call(w, name, at(0, map));
    call(w, 'FontFace', at(1, (source) => (typeof source === 'string' ? mapCSS(source) : source)));
    call(w.XMLHttpRequest.prototype, 'open', at(1, map));
    call(w.Navigator.prototype, 'sendBeacon', at(0, map));
    for (const name of ['pushState', 'replaceState']) call(w.History.prototype, name, at(2, map));
    for (const name of ['write', 'writeln']) call(w.Document.prototype, name, (args) => [mapHTML(args.join(''))]);
    call(w.Element.prototype, 'setAttribute', (args) => at(1, (value) => mapAttribute(String(args[0]).toLowerCase(), value))(args));
    call(w.Element.prototype, 'insertAdjacentHTML', at(1, mapHTML));
    call(w.Range.prototype, 'createContextualFragment', at(0, mapHTML));
    for (const name of ['insertRule', 'replace', 'replaceSync']) call(w.CSSStyleSheet.prototype, name, at(0, mapCSS));
    for (const name of ['innerHTML', 'outerHTML']) setter(w.Element.prototype, name, mapHTML);
    setter(w.ShadowRoot.prototype, 'innerHTML', mapHTML);
    for (const kind of 'Anchor Area Base Button Embed Form Frame IFrame Image Input Link Media Object Script Source Track Video'.split(' ')) {
      const element = w[`HTML${kind}Element`].prototype;
      for (const name of ['src', 'href', 'action', 'formAction', 'poster', 'data', 'srcset', 'imageSrcset', 'integrity', 'ping']) {
        setter(element, name, mappers[name.toLowerCase()]);
      }
      // An empty frame is a fresh window with nothing taken away.
      property(element, 'contentWindow', (old) => ({ get() { const inner = old.get.call(this); prepare(inner); return inner; } }));
      property(element, 'contentDocument', (old) => ({ get() { const inner = old.get.call(this); prepare(inner?.defaultView); return inner; } }));
    }
    w.open = (url) => { if (url) leave(new URL(map(url), w.document.baseURI).href); return null; };

    // Styles are set in too many ways to catch each, so they are mended afterwards.
    const mend = (node) => {
      if (node?.localName === 'style') {
        for (const text of node.childNodes) if (text.data && text.data !== mapCSS(text.data)) text.data = mapCSS(text.data);
      }
      const style = node?.getAttribute?.('style');
      if (style && style !== mapCSS(style)) node.setAttribute('style', style);
    };
    new w.MutationObserver((changes) => changes.forEach(({ target, addedNodes }) => {
      mend(target);
      for (const node of addedNodes) [node, ...(node.querySelectorAll?.('style, [style*="//"]') ?? [])].forEach(mend);
    })).observe(w.document, { subtree: true, childList: true, attributeFilter: ['style'] });
  };
  prepare(window);

  // The sandbox allows no other window, so such links open under the banner.
  addEventListener('click', (event) => {
    const link = event.composedPath().find((node) => node.matches?.('a[href], area[href]'));
    const target = (link?.getAttribute('target') ?? document.querySelector('base[target]')?.target ?? '').toLowerCase();
    if (!link || event.defaultPrevented || !/^https?:/.test(link.href)) return;
    const named = target && !target.startsWith('_');
    const elsewhere = target === '_blank' || target === '_top' || target === '_new' || (target === '_parent' && parent.parent === top) ||
      (isPage && (link.hasAttribute('download') || (named && !frames.length)));
    if (!elsewhere) return;
    event.preventDefault();
    leave(map(link.href));
  });

  globalThis.navigation?.addEventListener('navigate', (event) => {
    const to = event.destination.url;
    if (!event.cancelable || event.destination.sameDocument || event.navigationType === 'traverse' || !/^https?:/.test(to)) return;
    if (isPage && !activation?.isActive && !event.userInitiated) {
      // The page that the banner describes stays, and the banner offers the other.
      event.preventDefault();
      leave(map(to));
    } else if (map(to) !== to) {
      event.preventDefault();
      setTimeout(() => location.assign(map(to)));
    }
  });
}
