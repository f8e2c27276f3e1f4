// The scripts in this folder, but for dialogs.js, run in a world of their own: they share the page's DOM, but none
// of its variables. This one holds what the others have in common.
const befund = (globalThis.befund = {});

const closedRoots = new Map();
befund.addRoot = root => { closedRoots.set(root.host, root); };
const shadowOf = element => element.shadowRoot ?? closedRoots.get(element);

// Returns the document, or the given element, and every shadow tree within.
function roots(top = document) {
  const found = [top];
  if (top instanceof Element && shadowOf(top)) found.push(shadowOf(top));
  for (const root of found) {
    for (const element of root.querySelectorAll('*')) if (shadowOf(element)) found.push(shadowOf(element));
  }
  return found;
}

const all = (selector, top) => roots(top).flatMap(root => [...root.querySelectorAll(selector)]);
const parentOf = element => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;

function* lineage(element) {
  for (; element; element = parentOf(element)) yield element;
}

function visible(element) {
  const box = element.getBoundingClientRect();
  return box.width > 0 && box.height > 0 && element.checkVisibility({ visibilityProperty: true });
}

const tidy = text => (text ?? '').replace(/\s+/g, ' ').trim();
const isField = element =>
  element.matches('textarea, select, input:not([type=button], [type=submit], [type=reset], [type=image])') || element.isContentEditable;

// Returns what a person would call the element. It is never a field's content.
function labelOf(element) {
  const attribute = name => element.getAttribute(name);
  const own = isField(element)
    ? [element.labels?.[0]?.innerText, attribute('aria-label'), attribute('placeholder'), attribute('name')]
    : [element.innerText, element.localName === 'input' ? element.value : '', attribute('aria-label')];
  const label = [...own, attribute('title'), attribute('alt'), element.querySelector('img[alt]')?.alt, element.id].map(tidy).find(Boolean);
  return (label ?? `<${element.localName}>`).slice(0, 120);
}

const controls = 'button, a, summary, input[type=button], input[type=submit], [role=button], [role=link], [onclick]';

// Resolves once a frame has been painted. The timer is for a frame out of sight, which is not painted. Where
// scripts are forbidden, neither would call back.
const painted = () => new Promise(done => {
  if (matchMedia('(scripting: none)').matches) done();
  requestAnimationFrame(() => requestAnimationFrame(done));
  setTimeout(done, 150);
});

const page = () => document.scrollingElement ?? document.documentElement;

// Returns the boxes that scroll by themselves.
function scrollBoxes() {
  return all('*').filter(box => {
    const down = box.scrollHeight > box.clientHeight + 40, across = box.scrollWidth > box.clientWidth + 40;
    if (!(down || across) || box === page() || box === document.documentElement || box.clientHeight < 60) return false;
    const style = getComputedStyle(box), scrolls = /auto|scroll/;
    return (down && scrolls.test(style.overflowY) || across && scrolls.test(style.overflowX)) && box.localName !== 'textarea';
  });
}

const holdsForeign = frame => !frame.contentDocument || [...frame.contentDocument.querySelectorAll('iframe, frame')].some(holdsForeign);

function foreignFrames() {
  return all('iframe, object, embed').filter(frame => visible(frame) && holdsForeign(frame)).map(frame => frame.getBoundingClientRect())
    .filter(box => box.width > 8 && box.height > 8 && (box.top >= innerHeight || box.bottom <= 0 || box.left >= innerWidth))
    .map(box => [box.left + scrollX, box.top + scrollY, box.right + scrollX, box.bottom + scrollY].map(Math.round));
}

let placeBefore;

// Scrolls a point to below where a fixed header would cover it.
befund.glanceAt = async (x, y) => {
  placeBefore ??= { left: scrollX, top: scrollY };
  scrollTo({ left: x < innerWidth ? 0 : x, top: y - innerHeight / 3, behavior: 'instant' });
  await painted();
};

befund.comeBack = () => {
  scrollTo({ ...placeBefore, behavior: 'instant' });
  placeBefore = undefined;
};

// The browser neither lays out nor paints what has "content-visibility: auto" while it is outside the window. An
// animation overrides that without touching the DOM.
let unfolded = [];
befund.unfold = on => {
  for (const animation of unfolded) animation.cancel();
  unfolded = (on ? all('*') : []).filter(element => getComputedStyle(element).contentVisibility === 'auto')
    .map(element => element.animate({ contentVisibility: ['visible', 'visible'], contain: ['content', 'content'] }, { duration: 0, fill: 'both' }));
};

befund.survey = () => {
  const pageScrolls = page().scrollHeight > innerHeight + 40;
  const main = pageScrolls ? [] : scrollBoxes().filter(box => box.clientHeight * box.clientWidth > innerHeight * innerWidth / 3);
  return {
    icons: [...document.querySelectorAll('link[rel~=icon i]')].map(link => link.href),
    hidden: Math.max(0, ...main.map(box => box.scrollHeight - box.clientHeight)),
    foreign: foreignFrames(),
  };
};

// The element that the last search found, for the call that follows it.
let found;
befund.foundElement = () => found;
