import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

function Shop() {
  const [items, setItems] = useState([]);
  useEffect(() => { fetch('items.json').then(response => response.json()).then(setItems); }, []);
  return <ul>{items.map(item => <li key={item.name}><img src={`${item.name}.png`} />{item.name}: {item.price} €</li>)}</ul>;
}

createRoot(document.getElementById('root')).render(<Shop />);
