export const two = 'dynamic';
