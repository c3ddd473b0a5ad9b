<?xml version="1.0" encoding="UTF-8"?>
<xml><records>
<record><ref-type name="Journal Article">17</ref-type>
<contributors><authors><author>Ferreira, I.</author></authors></contributors>
<titles><title>Naps, caffeine, and errors on night wards</title>
<secondary-title>Occup Nurs</secondary-title></titles>
<pages>33-41</pages><volume>7</volume><dates><year>2019</year></dates></record>
<record><ref-type name="Book">6</ref-type>
<contributors><authors><author>Brandt, Ulla</author></authors></contributors>
<titles><title>The body clock at work</title></titles>
<publisher>Fenby Press</publisher><dates><year>2015</year></dates></record>
</records></xml>
