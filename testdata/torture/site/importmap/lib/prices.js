export const price = 'Mapped 12 €';
