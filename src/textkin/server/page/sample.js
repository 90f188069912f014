// A small made-up table, for trying the page with no file at hand.
const ROWS = `id,name,city
01,Northgate Precision Tools Ltd.,Leeds
02,深圳市蓝湾电子科技有限公司,深圳
03,Brightwater Coffee Roasters,Portland
04,NORTHGATE PRECISION TOOLS LIMITED,Leeds
05,杭州青禾茶业有限公司,杭州
06,Quillon Freight & Logistics GmbH,Hamburg
07,深圳藍灣電子科技有限公司,深圳
08,Brightwater Cofee Roasters Inc,Portland
09,Marlowe Street Bakery,Dublin
10,成都锦川冷链物流有限公司,成都
11,Quillon Freight and Logistics,Hamburg
12,青禾茶业（杭州）有限公司,杭州
13,Tidewell Income Fund 12,Boston
14,Tidewell Income Fund 13,Boston
15,上海云栖包装材料厂,上海
16,Café Solène SARL,Lyon
17,蓝湾电子科技,深圳
18,Cafe Solene S.A.R.L.,Lyon
19,Orchard Lane Office Supplies,Toronto
20,锦川冷链物流（成都）公司,成都
21,Kestrel Valley Solar Co.,Denver
22,苏州白鹭丝绸有限公司,苏州
23,Kestrel Valley Solar Company,Denver
24,Fennick Marine Engineering,Aberdeen
`;

export const sampleFile = () => new File([ROWS], "suppliers.csv");
