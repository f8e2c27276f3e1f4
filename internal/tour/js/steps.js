// Finds and works the elements that a steps file names.

const isSecret = field => field.type === 'password' || /password|one-time-code|cc-(number|csc)/.test(field.autocomplete ?? '')
  || /passw|kennwort|^(pwd?|pin|otp|totp|tan)$/i.test(field.name || field.id || '');

// A target is a visible label, else a CSS selector, else part of a text.
befund.find = (target, wantsField) => {
  const wanted = tidy(target).toLowerCase();
  const usable = element => visible(element) && (!wantsField || isField(element));
  const names = e => [labelOf(e), e.getAttribute('name'), e.getAttribute('placeholder'), e.ariaLabel].map(name => tidy(name).toLowerCase().replace(/\s*[:*]+$/, ''));
  const named = all(wantsField ? 'input, textarea, select, [contenteditable]' : controls + ', label, input').filter(usable);
  const selected = () => { try { return all(target).find(usable); } catch { return undefined; } };
  const holding = () => wantsField ? undefined
    : all('body, body *, :host *').findLast(e => tidy(e.textContent).toLowerCase().includes(wanted) && usable(e));
  found = named.find(e => names(e).includes(wanted)) ?? selected() ?? named.find(e => names(e)[0].includes(wanted)) ?? holding();
  return found && { label: labelOf(found), secret: isSecret(found) };
};

befund.focusFound = () => {
  found.focus();
  if (found.select) found.select();
  else getSelection().selectAllChildren(found);
  return found.getRootNode().activeElement === found;
};

befund.choose = wanted => {
  const option = [...found.options ?? []].find(o => tidy(o.label).toLowerCase() === wanted.toLowerCase() || o.value === wanted);
  if (!option) return false;
  option.selected = true;
  for (const type of ['input', 'change']) found.dispatchEvent(new Event(type, { bubbles: true }));
  return true;
};

befund.coverOfFound = () => {
  const box = found.getClientRects()[0];
  const onTop = found.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  const related = !onTop || [...lineage(onTop)].includes(found) || [...lineage(found)].includes(onTop) || onTop.closest('label')?.control === found;
  return related ? null : { label: labelOf(onTop) };
};
