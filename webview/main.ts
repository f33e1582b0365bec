import './styles/main.css';
import './controls';
import './app';
