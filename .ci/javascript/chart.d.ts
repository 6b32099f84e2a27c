// Chart.js, which the dashboard's page holds as a script of its own.
declare const Chart: new (canvas: HTMLCanvasElement, settings: object) => {destroy(): void};
