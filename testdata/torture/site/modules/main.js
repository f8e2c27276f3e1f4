import { one } from './one.js';
out.textContent = one + ' ' + (await import('./' + 'two.js')).two;
