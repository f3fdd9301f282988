/** A full Chromium draws its address bar's menus as web pages, even headless, and that doubles the cost of a context. */
const ADDRESS_BAR = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"];

/** Chromium heeds only the last `--disable-features`, so Playwright's own are named again. A test keeps them in step. */
const PLAYWRIGHTS_OWN = [
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "SuppressFullscreenFromUnfocusedView",
  "TcpPortRandomizationWin",
  "ThirdPartyStoragePartitioning",
  "msEdgeUpdateLaunchServicesPreferredVersion",
  "msForceBrowserSignIn",
];

export const DISABLE_FEATURES: string = `--disable-features=${[...PLAYWRIGHTS_OWN, ...ADDRESS_BAR].join(",")}`;

/** Service workers do not follow a context's `ignoreHTTPSErrors`, and the proxy's certificate is its own. */
export const CHROMIUM_ARGUMENTS: string[] = ["--ignore-certificate-errors", DISABLE_FEATURES];
