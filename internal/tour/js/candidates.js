// Lists the files that belong to a page although this window did not ask for them.

// Splits a srcset as HTML does: a URL may hold commas, but no white space.
function srcsetURLs(srcset) {
  const urls = [];
  for (let rest = srcset; (rest = rest.replace(/^[\s,]+/, ''));) {
    const [url] = rest.match(/^\S+/);
    urls.push(url.replace(/,+$/, ''));
    rest = rest.slice(url.length);
    if (!url.endsWith(',')) rest = rest.replace(/^(\([^)]*\)|[^,])*/, '');
  }
  return urls;
}

// The browser has parsed the rules, so each URL stands in quotes with only quotes and backslashes escaped.
function conditionalURLs(sheet) {
  const urls = [];
  for (const rule of rulesOf(sheet)) {
    const conditional = sheet.media?.length || rule instanceof CSSMediaRule || rule.style?.cssText.includes('image-set(')
      || /:(hover|focus|active)/.test(rule.selectorText ?? '');
    if (!conditional) continue;
    for (const [, url] of rule.cssText.matchAll(/url\("((?:[^"\\]|\\.)*)"\)/g)) urls.push(url.replace(/\\(.)/g, '$1'));
  }
  return urls;
}

const absolute = (urls, base = document.baseURI) =>
  urls.filter(url => url?.trim() && !url.startsWith('#')).map(url => URL.parse(url, base)?.href).filter(url => /^https?:/.test(url));
const values = names => names.flatMap(name => all(`[${name}]`).map(e => e.getAttribute(name)));
const isDocument = url => /\.(pdf|docx?|pptx?|xlsx?|od[tps]|epub)($|[?#])/i.test(url);

// Returns the documents that a viewer names in its address or its attributes.
function viewedDocuments() {
  const inAddress = ['file', 'url', 'src', 'doc', 'pdf'].map(name => new URLSearchParams(location.search).get(name) ?? '');
  const named = [...values(['data-pdf', 'data-file', 'data-document', 'data-url', 'data-src']),
    ...all('embed[src], object[data]').map(e => e.src ?? e.data)];
  return [...inAddress, ...named].filter(isDocument);
}

befund.candidates = received => {
  const lazy = ['data-src', 'data-lazy-src', 'data-lazy', 'data-original', 'data-hover-src', 'data-zoom-image', 'data-large_image'];
  const urls = absolute([
    ...values(['srcset', 'imagesrcset', 'data-srcset', 'data-lazy-srcset']).flatMap(srcsetURLs),
    ...all('img').flatMap(image => ['src', ...lazy].map(name => image.getAttribute(name))),
    ...values(['poster', 'data-bg', 'data-background-image']).filter(value => !/^#|\(/.test(value) && /[./]/.test(value)),
    ...roots().flatMap(sheetsOf).filter(sheet => !sheet.href).flatMap(conditionalURLs),
    ...viewedDocuments(),
  ]);
  for (const { url, text } of received ?? []) {
    const sheet = new CSSStyleSheet({ media: all('link[media]').find(link => link.href === url && link.media !== 'all')?.media });
    sheet.replaceSync(text);
    urls.push(...absolute(conditionalURLs(sheet), url));
  }
  return urls;
};

befund.mediaSources = () => absolute(all('video, audio').flatMap(player =>
  [player, ...player.querySelectorAll('source, track')].flatMap(e => [e.getAttribute('src'), e.getAttribute('data-src')])));
