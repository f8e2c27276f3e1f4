// Finds a consent dialog by what it says, not by who made it.

const consentWords = /cookie|consent|privacy|tracking|personal data|datenschutz|einwillig|zustimmung|privatsphäre|confidentialité|privacidad/i;
const phrases = list => new RegExp(`^\\W*(${list.join('|')})\\W*$`, 'i');
const answers = {
  accept: phrases([
    '(yes,? )?(i )?(accept|agree|allow|consent)( (to )?all)?( cookies)?( (and|&) (close|continue|proceed))?', 'got it', 'ok(ay)?', 'i understand',
    '(alle[ns]? )?(cookies )?(akzeptieren|annehmen|zulassen|erlauben|zustimmen)( (und|&) (weiter|schließen|fortfahren))?',
    '(ich )?(stimme zu|akzeptiere|bin einverstanden)', 'einverstanden', 'verstanden', "(tout )?accepter|j'accepte", 'aceptar( todo| todas)?', 'accetta( tutto| tutti)?',
  ]),
  reject: phrases([
    '(i )?(reject|decline|refuse|deny|disagree|do not (accept|agree|consent))( all| optional| non-essential| additional)?( cookies)?', 'no,? thanks',
    '((accept|allow|use) )?(only (strictly )?(necessary|essential|required)( cookies)?|(strictly )?(necessary|essential|required)( cookies)? only)',
    'continue without (accepting|agreeing|consent)', '(alle[s]? |optionale )?(cookies )?ablehnen', 'nicht (zustimmen|einverstanden)',
    'nur (technisch )?(notwendige|erforderliche|essen[zt]ielle)( cookies)?( (akzeptieren|zulassen|erlauben|verwenden))?',
    '(weiter )?ohne (einwilligung|zustimmung)( fortfahren)?', '(tout )?refuser|continuer sans accepter', 'rechazar( todo| todas)?', 'rifiuta( tutto| tutti)?',
  ]),
};

const floats = element => /fixed|sticky/.test(getComputedStyle(element).position)
  || element.matches('dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]')
  || !element.matches('html, body') && /cookie|consent|gdpr/i.test(`${element.id} ${element.getAttribute('class')}`);

const deepText = element => roots(element).map(root => root.textContent).join(' ');

// In a frame of its own, the whole document may be the dialog.
const inDialog = button => [...lineage(button)].some(e => (floats(e) || top !== self && e === document.body) && consentWords.test(deepText(e)));

const consentButton = answer => all(controls).find(button => button.textContent.length < 200
  && answers[answer].test(tidy(button.textContent || button.value) || (button.ariaLabel ?? '')) && visible(button) && inDialog(button));

befund.findConsent = () => {
  const accept = consentButton('accept'), reject = consentButton('reject');
  return (accept || reject) && { accept: accept ? labelOf(accept) : '', reject: reject ? labelOf(reject) : '' };
};

befund.answerConsent = answer => { consentButton(answer)?.click(); };

// Reports whether something lies over the page while the page, though longer than the window, may not be scrolled.
befund.blocked = () => {
  const length = Math.max(page()?.scrollHeight ?? 0, document.body?.scrollHeight ?? 0);
  if (!locked() || length <= innerHeight + 40) return false;
  const onTop = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  return [...lineage(onTop)].some(e => e !== document.body && getComputedStyle(e).position === 'fixed') || Boolean(befund.findConsent());
};
