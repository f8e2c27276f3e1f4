export const one = 'Static';
