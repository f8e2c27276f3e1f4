// Reports what the examiner does in a visible window. Events that a page makes up are ignored.
{
  const signal = (kind, label = '', value = '') => befundSignal(JSON.stringify({ kind, label, value }));
  const listen = (type, handle) => addEventListener(type, event => { if (event.isTrusted) handle(event, event.composedPath()[0]); }, { capture: true, passive: true });

  // The field being typed in, with its content as of the last key: a page may clear it, or show a password as text.
  let typing;
  const secretFields = new WeakSet();
  const finishTyping = () => {
    if (!typing) return;
    const { field, value } = typing;
    typing = undefined;
    if (secretFields.has(field)) signal('secret', labelOf(field), value);
    else if (field.type === 'search' || /^(q|s|query|search)$/.test(field.name)) signal('search', labelOf(field), value);
    else signal('type', labelOf(field));
  };

  listen('input', (_, field) => {
    if (typing?.field !== field) finishTyping();
    if (field.localName === 'select') return signal('select', labelOf(field), tidy(field.selectedOptions[0]?.label));
    if (isSecret(field)) secretFields.add(field);
    if (!/checkbox|radio/.test(field.type)) typing = { field, value: field.value ?? '' };
  });
  for (const type of ['focusout', 'submit', 'beforeunload', 'pagehide']) listen(type, finishTyping);

  for (const type of ['click', 'auxclick']) {
    listen(type, (_, target) => {
      finishTyping();
      if (target instanceof Element) signal('click', labelOf([...lineage(target)].find(e => e.matches(controls)) ?? target));
    });
  }

  let lastScroll = -Infinity;
  const scrolled = () => {
    if (performance.now() - lastScroll > 2000) signal('scroll');
    lastScroll = performance.now();
  };
  listen('wheel', scrolled);

  listen('keydown', event => {
    if (event.repeat) return;
    if (/^Page(Up|Down)$/.test(event.key)) scrolled();
    if (event.key !== 'F8' && event.key !== 'Enter') return;
    finishTyping();
    if (event.key === 'F8') signal('mark');
    else signal('press', '', 'enter');
  });

  // A flash tells the examiner that the page is saved. It is an animation, so the DOM stays as it is.
  befund.confirmMark = () => { if (top === self) document.documentElement.animate({ opacity: [0.3, 1] }, 300); };
}
