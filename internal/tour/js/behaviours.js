// Makes a page load what it holds back. Nothing here submits a form or leaves the page.

const refuseToLeave = event => { if (event.cancelable && !event.destination.sameDocument) event.preventDefault(); };
befund.stay = on => { globalThis.navigation?.[on ? 'addEventListener' : 'removeEventListener']('navigate', refuseToLeave); };

// How far each box has been scrolled through, so that a later round goes on from there.
const reached = new Map();

const locked = () => [document.documentElement, document.body].some(e => e && /hidden|clip/.test(getComputedStyle(e).overflowY));

// Scrolls to the present end of the page and of its boxes, a screen at a time, and returns the pixels newly passed.
befund.scroll = async limit => {
  if (!page() || innerHeight < 60) return 0;
  const until = performance.now() + 12000;
  let pixels = 0;
  for (const box of [page(), ...scrollBoxes().slice(0, 20)]) {
    const size = box === page() ? { top: innerHeight, left: Infinity } : { top: box.clientHeight, left: box.clientWidth };
    const ends = { top: box.scrollHeight - box.clientHeight, left: box.scrollWidth - box.clientWidth };
    const done = reached.get(box) ?? { top: 0, left: 0 };
    for (const side of ['top', 'left']) {
      const end = Math.min(ends[side], limit);
      if (size[side] === Infinity || end - done[side] < 2) continue;
      reached.set(box, done);
      if (box !== page()) box.scrollIntoView({ block: 'nearest', behavior: 'instant' });
      while (done[side] < end && performance.now() < until) {
        const next = Math.min(done[side] + size[side], end);
        pixels += next - done[side];
        box.scrollTo({ [side]: (done[side] = next), behavior: 'instant' });
        await painted();
      }
    }
  }
  return Math.round(pixels);
};

befund.rewind = async () => {
  for (const box of [...reached.keys(), page()]) box?.scrollTo({ top: 0, left: 0, behavior: 'instant' });
  reached.clear();
  if (top === self) await painted();
};

function harmless(control) {
  if (control.disabled || control.ariaDisabled === 'true' || /\bdisabled\b/.test(control.className) || !visible(control)) return false;
  if (control.form && control.type === 'submit') return false;
  const href = control.closest('a[href]')?.getAttribute('href').trim();
  return href === undefined || /^(#?$|#[^/!]|javascript:)/i.test(href);
}

// Sums up a part of the page, to tell whether a click led anywhere new.
function stateOf(part) {
  const images = all('img', part).filter(visible).map(image => image.currentSrc || image.src);
  const marked = all('*', part).flatMap((e, i) => e.matches('[class*=active], [class*=current], [aria-current]') ? [i] : []);
  const moved = all('[style*=transform], [style*=left], [style*=background]', part).map(e => e.getAttribute('style'));
  return JSON.stringify([part.innerText, images, marked, moved]);
}

const statesSeen = new WeakMap(), spent = new WeakSet();

// Reports whether the control is worth another click: it is, until the page has once looked as it did before.
function leadsOn(control, stateNow) {
  if (spent.has(control)) return false;
  const states = statesSeen.get(control) ?? new Set(), state = stateNow();
  if (states.has(state)) spent.add(control);
  statesSeen.set(control, states.add(state));
  return !spent.has(control);
}

const moreWords = new RegExp('^\\W*(' + [
  '(show|load|see|view|read) (\\d+ )?(more|all|older|previous|full)( [\\w ]{1,24})?', 'more (results|comments|replies|posts|items)', 'expand( all)?',
  '(mehr|alle|weitere|ältere) ([\\wäöüß ]{1,24} )?(anzeigen|laden|lesen|zeigen)', 'weiterlesen', 'aufklappen',
  '(voir|afficher) plus', '(ver|mostrar|cargar) más', 'mostra (altro|di più)',
].join('|') + ')[\\W\\d]*$', 'i');

befund.findMore = () => {
  found = all('details:not([open], [name]) > summary').find(summary => !spent.has(summary) && visible(summary));
  if (found) {
    spent.add(found);
    return { label: labelOf(found), inert: true };
  }
  found = all(controls).find(control => control.textContent.length < 200 && control.ariaExpanded !== 'true'
    && moreWords.test(tidy(control.textContent || control.value) || (control.ariaLabel ?? '')) && harmless(control)
    && leadsOn(control, () => `${document.body?.textContent.length} ${page().scrollHeight}`));
  return found && { label: labelOf(found) };
};

const viewers = /carousel|slide|swiper|slick|splide|gallery|galerie|viewer|flipbook|lightbox|pager/i;
const nextWords = /^\W*(next|forward|weiter|nächste[sr]?|vor)( (slide|image|photo|page|bild|seite|folie))?\W*$|^[›»>→❯▶]$/i;

befund.findNext = () => {
  found = all(controls + ', [class*=next i]').find(control => {
    if (control.textContent.length > 200) return false;
    const isNext = nextWords.test(tidy(control.textContent)) || nextWords.test(control.ariaLabel ?? control.title ?? '')
      || /(^|[-_ ])next($|[-_ ])/i.test(`${control.getAttribute('class')} ${control.id}`) && !/slide-next/.test(control.className);
    // A plain "Next" may belong to an order form, so it must stand in something that calls itself a viewer.
    const viewer = isNext && !control.closest('form') && [...lineage(parentOf(control))].slice(0, 5)
      .findLast(e => viewers.test(`${e.getAttribute('class')} ${e.id} ${e.ariaRoleDescription}`));
    return viewer && harmless(control) && leadsOn(control, () => stateOf(viewer));
  });
  return found && { label: labelOf(found) };
};

befund.clickFound = () => {
  found.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  found.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true, view: window }));
};

// Returns the rules of a style sheet, however deeply nested.
function* rulesOf(parent) {
  let rules = [];
  try { rules = parent.cssRules ?? parent.styleSheet?.cssRules ?? []; } catch { /* another origin's */ }
  for (const rule of rules) {
    yield rule;
    yield* rulesOf(rule);
  }
}

const sheetsOf = root => [...root.styleSheets, ...root.adoptedStyleSheets];

let hoverTargets = [];

// Finds menus, and elements for which a script or a style holds something ready.
befund.findHovers = limit => {
  const selectors = new Set(['[onmouseover]', '[onmouseenter]', '[onpointerenter]', '[aria-haspopup]:not([aria-haspopup=false])',
    'nav li:has(> ul, > div)', '[class*=dropdown]:has(> *)', '[data-hover]', '[data-hover-src]', '[data-zoom-image]']);
  for (const rule of roots().flatMap(sheetsOf).flatMap(sheet => [...rulesOf(sheet)])) {
    if (!rule.selectorText?.includes(':hover') || !/url\(|display:/.test(rule.style.cssText)) continue;
    for (const part of rule.selectorText.split(',')) if (part.includes(':hover')) selectors.add(part.split(':hover')[0]);
  }
  const targets = new Set(), trees = roots();
  for (const selector of selectors) {
    try { trees.forEach(root => root.querySelectorAll(selector).forEach(e => targets.add(e))); } catch { /* cut inside brackets */ }
  }
  hoverTargets = [...targets].filter(visible).slice(0, limit);
  return hoverTargets.map(labelOf);
};
befund.hoverTarget = index => hoverTargets[index];

let playing = [];

// Starts the players that name no plain file; those that do are fetched without playing.
befund.play = () => {
  playing = all('video, audio').filter(player => player.paused && !/^http/.test(player.currentSrc || player.src) && !player.querySelector('source'));
  for (const player of playing) {
    player.muted = true;
    player.play().catch(() => {});
  }
  return playing.length;
};

befund.pause = () => {
  for (const player of playing) {
    player.pause();
    player.currentTime = 0;
  }
};
